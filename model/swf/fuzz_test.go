package swf_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/model/swf"
)

func FuzzRead(f *testing.F) {
	const job = "1 0 5 90.5 4 -1 -1 4 120 1024 1 7 3 -1 2 -1 -1 -1"
	for _, seed := range []string{job, "\ufeff; a comment\r\n" + job + " ; another\r\n\r\n" + job, "\x1f\x8b\x08", "\xff\xfe1\x00", job + "\r" + job, "\u00a0"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		records, err := swf.Read("log", bytes.NewReader(log))
		if err != nil {
			require.ErrorAs(t, err, new(*manifest.Error))
			return
		}
		var clean []byte
		for i, r := range records {
			records[i].Line = i + 1
			clean = fmt.Appendln(clean, r.Number, r.Submit, 0, r.RunTime, r.Processors, 0, 0, r.RequestedProcessors, r.RequestedTime,
				r.RequestedMemory, r.Status, r.User, r.Group, 0, r.Queue, 0, 0, 0)
			require.GreaterOrEqual(t, min(r.Number, r.Processors, r.RequestedProcessors, r.User, int64(r.Submit), int64(r.RunTime)), int64(swf.Unknown))
		}
		again, err := swf.Read("log", bytes.NewReader(clean))
		require.NoError(t, err)
		require.Equal(t, records, again)
	})
}
