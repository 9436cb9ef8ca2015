package records

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzDecodeAgreesWithTheStandardLibrary guards against the quicker decoder making sense of garbage.
func FuzzDecodeAgreesWithTheStandardLibrary(f *testing.F) {
	const (
		terms = `"set":"s","replica":1,"role":"primary","token":1800000000000000,"partitions":["\u00e9","\"3"]`
		page  = `{"format":1,"incarnation":7,"token":2,"grants":[{` + terms + `,"params":{"a":"b"},"demoted":true}]}`
	)
	for _, seed := range []string{
		page, page[:len(page)-1], page + "x", page + "\x00x",
		`{"format":1,"incarnation":7,"token":9223372036854775808}`,
		`{"format":1,"incarnation":7,"seen":2,"holdings":[{` + terms + `,"state":"ready","loads":[1e-9,2.5]}]}`,
		`{"format":1,"name":"s","partitions":[{"name":"a","load":2}],"grace":"3s","selector":{"a":["b"]},"resources":{"cpu":"1"}}`,
		`{"format":1,"name":"w","maxReplicas":0,"accepts":{"sets":[],"jobs":false},"onDisk":{"s":["0"]}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		for _, pair := range [][2]Record{
			{&GrantRecord{}, &GrantRecord{}}, {&reportRecord{}, &reportRecord{}}, {&SetRecord{}, &SetRecord{}}, {&WorkerRecord{}, &WorkerRecord{}},
		} {
			if Decode(value, pair[0]) == nil {
				require.NoError(t, json.Unmarshal(value, pair[1]))
				require.Equal(t, pair[1], pair[0])
			}
		}
	})
}
