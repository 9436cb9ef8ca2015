package manifest_test

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

var (
	fullWorker = model.Worker{
		Name: "w", Address: "10.0.0.7:9000", Labels: map[string]string{"zone": "a", "tier": "cache"}, Pool: "gpu",
		Capacity: model.Resources{"memory": 4000 << 30, "gpu": 2000}, Devices: model.Devices{"gpu": {"0", "GPU-b"}}, Slots: new(16),
		Weight: 2.5, MaxReplicas: new(100), MaxMoving: 4,
		Accepts: model.Accepts{Sets: []string{"orders", "tenant-*"}, Jobs: new(false)},
		OnDisk:  map[string][]string{"orders": {"eu", "007"}}, Cordoned: true, Draining: true,
	}
	fullPartition = model.Partition{Name: "us", Replicas: 2, Load: 5.5, Params: model.NewParams(map[string]string{"shard": "2"}), Pin: "w"}
	fullSet       = model.PartitionSet{
		Name: "orders", Partitions: model.Partitions{Named: []model.Partition{{Name: "eu"}, fullPartition}}, Replicas: 3,
		Selector: model.Selector{"tier": {"cache"}, "zone": {"a", "1"}}, Pool: "gpu", Spread: "zone",
		Resources: model.Resources{"memory": 1000 << 30},
		Params:    model.NewParams(map[string]string{"schema": "v2", "fast": "true", "rate": "1.50"}),
		Grace:     model.Duration(30 * time.Second), MaxMoving: 10, MoveTimeout: model.Duration(90 * time.Minute),
		WarmUp: true, KeepServing: true, RequireState: true, LoadTolerance: 0.1, LoadCoolDown: model.Duration(2 * time.Minute),
	}
)

func TestEveryFieldIsRead(t *testing.T) {
	for _, object := range []any{fullWorker, fullPartition, fullSet, fullJob, fullGroup, fullPool, fullQueue, fullQueue.Bounds, fullQueue.Preemption, *fullQueue.Reservable, fullUser} {
		for field, value := range reflect.ValueOf(object).Fields() {
			require.Equal(t, slices.Contains([]string{"Leaving", "Restarting", "AwaitsWelcome", "LongRunning"}, field.Name), value.IsZero(), "the sample's %s", field.Name)
		}
	}
	sample, err := os.ReadFile("testdata/fleet.yaml")
	require.NoError(t, err)
	asJSON := func(kind string, object any) string {
		data, err := json.Marshal(object)
		require.NoError(t, err)
		return `{"kind": "` + kind + `", ` + string(data[1:])
	}
	for _, text := range []string{string(sample), "[" + asJSON("Worker", fullWorker) + "," + asJSON("PartitionSet", fullSet) + "," +
		asJSON("Job", fullJob) + "," + asJSON("Pool", fullPool) + "," + asJSON("Queue", fullQueue) + "," + asJSON("User", fullUser) + "]"} {
		m, err := parse(text)
		require.NoError(t, err)
		require.Equal(t, []model.Worker{fullWorker}, m.Workers)
		require.Equal(t, []model.PartitionSet{fullSet}, m.PartitionSets)
		require.Equal(t, []model.Job{fullJob}, m.Jobs)
		require.Equal(t, []model.Pool{fullPool}, m.Pools)
		require.Equal(t, []model.Queue{fullQueue}, m.Queues)
		require.Equal(t, []model.User{fullUser}, m.Users)
	}
}

func TestZeroAndEmptyAreNotTheDefault(t *testing.T) {
	m, err := parse(`- {kind: Worker, name: w, maxReplicas: 0, accepts: {sets: []}, draining: no}
- {kind: PartitionSet, name: s, partitions: [{name: idle, load: 0}], grace: 0}`)
	require.NoError(t, err)
	require.Equal(t, model.Worker{Name: "w", MaxReplicas: new(0), Accepts: model.Accepts{Sets: []string{}}}, m.Workers[0])
	require.Equal(t, []model.Partition{{Name: "idle", Load: model.IdleLoad}}, m.PartitionSets[0].Partitions.Named)
}

func TestLiveAssignmentsCanBeFedBack(t *testing.T) {
	m, err := parse("{kind: Assignments, name: a, items: [{worker: w, set: s, partition: 0, replica: 1, token: 7, stuck: true, load: 2.5}]}")
	require.NoError(t, err)
	require.Equal(t, []model.Assignment{{Worker: "w", Set: "s", Partition: "0", Replica: 1, Role: model.Standby}}, m.Assignments)
}

func TestBadFleetFields(t *testing.T) {
	const worker, set = "kind: Worker\nname: w\n", "kind: PartitionSet\nname: s\npartitions: 1\n"
	const partition = "kind: PartitionSet\nname: s\npartitions:\n- name: a\n  "
	for _, test := range [][2]string{
		{worker + "weight: 0", "3: weight: must be above 0; to keep replicas off a worker, drain it"},
		{worker + "weight: 1,5", `3: weight: must be a number such as 2 or 0.5, not "1,5"`},
		{worker + "weight: NaN", "3: weight: must be from 0.01 to 1000, not NaN"},
		{worker + "count: 0\nweight: -1", "4: weight: must be from"},
		{worker + "maxMoving: 0", "3: maxMoving: must be above 0; leave it out"},
		{worker + "maxReplicas: -1", "3: maxReplicas: must be a whole number"},
		{worker + "accepts: [orders]", "3: accepts: must be a mapping"},
		{worker + "accepts: {set: a}", `3: accepts.set: unknown field "set"; did you mean "sets"?`},
		{worker + "accepts:\n  sets:\n  - a\n  - b?", `6: accepts.sets[1]: "b?" is not a set's name`},
		{worker + "onDisk: {orders: 64}", "3: onDisk.orders: must be a list"},
		{worker + "draining: maybe", `3: draining: must be true or false, not "maybe"`},
		{worker + "leaving: true", "3: leaving: unknown field"},
		{"kind: Worker\ncount: 1\nname: " + strings.Repeat("w", model.MaxNameBytes), "3: name: is 257 bytes long"},
		{set + "maxMoving: 0", "4: maxMoving: must be above 0; to stop voluntary moves, run 'coordctl pause'"},
		{set + "moveTimeout: 0s", "4: moveTimeout: must be above 0"},
		{set + "loadTolerance: 0.0", "4: loadTolerance: must be above 0"},
		{set + "loadTolerance: 5", "4: loadTolerance: must be from 0 to 1, not 5"},
		{set + "loadCoolDown: 0", "4: loadCoolDown: must be above 0"},
		{set + "grace: 30", `4: grace: "30" is not a duration with a unit`},
		{set + "grace: -1s", "4: grace: must be from 0s"},
		{set + "spread: [zone, rack]", "4: spread: must be a single value"},
		{set + "selector: {zone: []}", "4: selector.zone: lists no value"},
		{set + "params: {a: {b: c}}", "4: params.a: must be a single value"},
		{set + "params:\n  a-b: 1\n  a_b: 2", `6: params.a_b: and "a-b" would both reach a command as COORD_PARAM_A_B`},
		{partition + "load: -1", "5: partitions[0].load: must be from 0"},
		{partition + "pin: a/b", "5: partitions[0].pin:"},
	} {
		_, err := parse(test[0])
		require.ErrorContains(t, err, "f.yaml:"+test[1])
	}
}
