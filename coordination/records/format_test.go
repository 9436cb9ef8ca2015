package records

import (
	"encoding/json"
	"reflect"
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
		`{"format":1,"run":3,"succeeded":[[0,4],[7],[]],"setbacks":[{"index":5,"retryAt":"2030-01-01T00:00:00Z"}],"draws":{"workers":{"w":1}}}`,
		`{"format":1,"incarnation":7,"grants":[{"user":"u","job":"j","group":"g","attempt":1,"indexes":[4],"devices":[{"gpu":["0"]}]}]}`,
		`{"format":1,"workers":[{"name":"w","address":"a:1"}],"routes":[{"partition":"0","token":5,"replicas":[0]}]}`,
		`{"format":1,"name":"j","user":"u","groups":[{"name":"g","count":2,"maxPer":{"rack":1}}],"apart":[{"groups":["g","k/g"]}]}`,
		`{"format":1,"name":"r","user":"u","deadline":"2030-01-01T00:00:00+01:00","stages":[{"duration":"1h"}]}`,
		`{"format":1,"name":"root.q","min":{"cpu":"1"},"preemption":{"belowMin":"never"},"reservable":{"capacity":{"cpu":"1"}}}`,
		`{"format":1,"state":"accepted","occurrences":[{"number":0,"bookings":[{"stage":0,"count":1}]}],"seatings":[{"default":{"w":1}}]}`,
		`{"format":1,"\`, `{"format":1,"x":"\u12`, `{"format":1,"x":[[[[`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		for _, blank := range []Record{
			&GrantRecord{}, &reportRecord{}, &taskPageRecord{}, &taskReportRecord{}, &routeRecord{}, &SetRecord{}, &WorkerRecord{}, &PartitionRecord{},
			&PinRecord{}, &RestrictionRecord{}, &EvictionRecord{}, &KnownWorkerRecord{}, &JobRecord{}, &PoolRecord{}, &JobStatusRecord{},
			&ProgressRecord{}, &PeersRecord{}, &QueueRecord{}, &UserRecord{}, &ShortfallsRecord{}, &ReservationRecord{}, &ReservationStatusRecord{},
			&SetStatusRecord{}, &ClusterRecord{}, &TokenRecord{}, &CoordinatorRecord{},
		} {
			standard, again := another(blank), another(blank)
			if Decode(value, blank) == nil {
				require.NoError(t, json.Unmarshal(value, standard))
				require.Equal(t, standard, blank)
				require.NoError(t, Decode(Encode(blank), again))
			}
		}
	})
}

func another(r Record) Record {
	blank, _ := reflect.TypeAssert[Record](reflect.New(reflect.TypeOf(r).Elem()))
	return blank
}
