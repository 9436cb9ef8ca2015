package manual_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/router"
)

// A rewrite decodes a record and encodes it again.
type rewrite func(value []byte) ([]byte, error)

func through[T any](decode func(records.Key, []byte) (T, error), encode func(T) []byte) rewrite {
	return func(value []byte) ([]byte, error) {
		decoded, err := decode(records.Key{}, value)
		if err != nil {
			return nil, err
		}
		return encode(decoded), nil
	}
}

// shownRecords are the kinds of which the manual has a sample.
var shownRecords = []rewrite{
	through(records.DecodePage, records.EncodePage),
	through(records.DecodeReport, records.EncodeReport),
	through(records.DecodeTaskPage, records.EncodeTaskPage),
	through(records.DecodeTaskReport, records.EncodeTaskReport),
	through(records.DecodeRoutes, records.EncodeRoutes),
	func(value []byte) ([]byte, error) {
		var status records.ReservationStatusRecord
		if err := records.Decode(value, &status); err != nil {
			return nil, err
		}
		return records.Encode(&status), nil
	},
}

// checkRecord passes JSON that has no format, since that is no record.
func checkRecord(text string) error {
	var shown map[string]any
	if json.Unmarshal([]byte(text), &shown) != nil || shown["format"] == nil {
		return nil //nolint:nilerr // checkSyntax reports bad JSON
	}
	var rewritten []error
	for _, rewrite := range shownRecords {
		var written map[string]any
		value, err := rewrite([]byte(text))
		if err == nil && json.Unmarshal(value, &written) == nil && reflect.DeepEqual(shown, written) {
			return nil
		}
		rewritten = append(rewritten, cmp.Or(err, errors.New(string(value))))
	}
	return fmt.Errorf("this is no record that the code would write; each kind makes of it:\n%w", errors.Join(rewritten...))
}

func TestThePythonHashIsTheRouters(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("there is no python3")
	}
	routing, err := readPage(filepath.Join(checkout, "docs/routing.md"))
	require.NoError(t, err)
	at := slices.IndexFunc(routing.blocks, func(b block) bool { return b.language == "python" })
	require.GreaterOrEqual(t, at, 0)

	var want strings.Builder
	for n := 1; n < 1_000_000; n += 997 {
		fmt.Fprintln(&want, router.Index(fmt.Sprint("größe-", n), n))
	}
	const loop = "for n in range(1, 1000000, 997): print(index(f'gr\\xf6\\xdfe-{n}'.encode(), n))"
	out, err := exec.CommandContext(t.Context(), "python3", "-c", routing.blocks[at].text+loop).CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Equal(t, want.String(), string(out))
}
