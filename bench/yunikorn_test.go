package bench_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

var runYuniKorn = peerProgram("yunikorn")

// yuniKorn times the core from the first job to the last allocation. Nothing is stored, and nothing runs.
func yuniKorn(load workload, fanOut int) scenario {
	return func(tb testing.TB) map[step]result {
		input, err := json.Marshal(load)
		require.NoError(tb, err)
		var output struct {
			Took        time.Duration
			Assignments []model.Assignment
		}
		runYuniKorn(tb, bytes.NewReader(input), &output, fmt.Sprint("-fan-out=", fanOut))
		load.requirePlaced(tb, output.Assignments)
		return map[step]result{cold: {took: output.Took}}
	}
}
