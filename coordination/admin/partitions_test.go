package admin_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func named(prefix string, n int) (partitions []model.Partition, names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
		partitions = append(partitions, model.Partition{Name: names[i]})
	}
	return partitions, names
}

func inS(partition string) model.PartitionID {
	return model.PartitionID{Set: "s", Partition: partition}
}

func TestAddAndRemovePartitions(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("{kind: PartitionSet, name: s, partitions: 2}")
	partitions, names := named("a/ü ", 250)
	outcomes, err := c.Admin.AddPartition(t.Context(), "s", partitions[:249]...)
	require.NoError(t, err)
	require.Equal(t, slices.Repeat([]admin.Outcome{admin.Created}, 249), outcomes)

	c.Apply("{kind: PartitionSet, name: s, partitions: 3}")
	partitions[248].Load = 5
	outcomes, err = c.Admin.AddPartition(t.Context(), "s", partitions...)
	require.NoError(t, err)
	require.Equal(t, append(slices.Repeat([]admin.Outcome{admin.Unchanged}, 248), admin.Changed, admin.Created), outcomes)
	require.JSONEq(t, `{"format": 1, "name": "a/ü 248", "load": 5}`, stored(t, c, keys.Pages(records.PartitionSpec, "s"))[names[248]])

	_, err = c.Admin.RemovePartition(t.Context(), "s", append(names, "2")...)
	require.ErrorContains(t, err, `"2" is one of the 3 numbered partitions`)
	outcomes, err = c.Admin.RemovePartition(t.Context(), "s", append(names, "3")...)
	require.NoError(t, err)
	require.Equal(t, append(slices.Repeat([]admin.Outcome{admin.Deleted}, 250), admin.Unchanged), outcomes)
	require.Empty(t, stored(t, c, keys.Of(records.PartitionSpec)))
}

func TestBadPartitionsWriteNothing(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("{kind: PartitionSet, name: s, partitions: 0}")
	good := model.Partition{Name: "good"}
	for _, bad := range []model.Partition{good, {}, {Name: "a\n"}, {Name: "p", Load: -1}} {
		_, err := c.Admin.AddPartition(t.Context(), "s", good, bad)
		var invalid *admin.InvalidError
		require.ErrorAs(t, err, &invalid)
		require.Equal(t, 1, invalid.Index)
	}
	_, err := before(c, func() { require.NoError(t, c.Admin.DeleteSet(t.Context(), "s")) }).AddPartition(t.Context(), "s", good)
	require.ErrorIs(t, err, admin.ErrNotFound)
	_, err = c.Admin.RemovePartition(t.Context(), "s", "good")
	require.ErrorIs(t, err, admin.ErrNotFound)
	require.Empty(t, stored(t, c, keys.Of(records.PartitionSpec)))
}

func TestWritersRemoveListedPartitionsSideBySide(t *testing.T) {
	c := coordtest.StartEtcd(t)
	partitions, names := named("p", 21)
	_, err := c.Admin.ApplySets(t.Context(), model.PartitionSet{Name: "s", Replicas: 2, Partitions: model.Partitions{Named: partitions}})
	require.NoError(t, err)
	var writers sync.WaitGroup
	outcomes := make([]admin.Outcome, 40)
	for i := range outcomes {
		writers.Go(func() {
			if done, err := c.Admin.RemovePartition(t.Context(), "s", names[i/2]); err == nil {
				outcomes[i] = done[0]
			}
		})
	}
	writers.Wait()
	for pair := range slices.Chunk(outcomes, 2) {
		require.ElementsMatch(t, []admin.Outcome{admin.Deleted, admin.Unchanged}, pair)
	}
	require.JSONEq(t, `{"format": 1, "name": "s", "partitions": [{"name": "p20"}], "replicas": 2}`, stored(t, c, keys.Of(records.SetSpec))["s"])
}

func TestChangingPartitionsReadsTheSpecOnce(t *testing.T) {
	c := coordtest.StartEtcd(t)
	listed, _ := named("listed", 5000)
	_, err := c.Admin.ApplySets(t.Context(), model.PartitionSet{Name: "s", Partitions: model.Partitions{Named: listed}})
	require.NoError(t, err)
	meter := &tap{}
	client := meter.client(c)
	for i := range 5 {
		_, err = client.AddPartition(t.Context(), "s", model.Partition{Name: "p"})
		require.NoError(t, err)
		require.Equal(t, i == 0, meter.bytesRead.Swap(0) > 0)
		_, err = client.RemovePartition(t.Context(), "s", "p")
		require.NoError(t, err)
		require.LessOrEqual(t, meter.bytesRead.Swap(0), int64(100), "it reads only the partition's own record")
	}
}

func BenchmarkAddAndRemove(b *testing.B) {
	for _, size := range []struct{ listed, added int }{{0, 0}, {0, 50_000}, {50_000, 0}} {
		b.Run(fmt.Sprintf("%+v", size), func(b *testing.B) {
			c := coordtest.StartEtcd(b)
			listed, _ := named("listed", size.listed)
			added, _ := named("added", size.added)
			_, err := c.Admin.ApplySets(b.Context(), model.PartitionSet{Name: "s", Partitions: model.Partitions{Named: listed}})
			require.NoError(b, err)
			_, err = c.Admin.AddPartition(b.Context(), "s", added...)
			require.NoError(b, err)
			for b.Loop() {
				_, err = c.Admin.AddPartition(b.Context(), "s", model.Partition{Name: "p"})
				require.NoError(b, err)
				_, err = c.Admin.RemovePartition(b.Context(), "s", "p")
				require.NoError(b, err)
			}
		})
	}
}

func TestKeysGoWithTheirPartitionAndSet(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("[{kind: PartitionSet, name: s, partitions: 0}, {kind: PartitionSet, name: s2, partitions: 0}]")
	for _, id := range []model.PartitionID{inS("p"), inS("p2"), {Set: "s2", Partition: "p"}} {
		for _, kind := range records.PerPartition {
			put(t, c, keys.Partition(kind, id), nil)
		}
	}
	_, err := c.Admin.RemovePartition(t.Context(), "s", "p")
	require.NoError(t, err)
	for _, kind := range records.PerPartition {
		require.Equal(t, map[string]string{"s/p2": "", "s2/p": ""}, stored(t, c, keys.Of(kind)))
	}
	require.NoError(t, c.Admin.DeleteSet(t.Context(), "s"))
	for _, kind := range records.PerPartition {
		require.Equal(t, map[string]string{"s2/p": ""}, stored(t, c, keys.Of(kind)))
	}
}

func TestPinAndUnpin(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("{kind: PartitionSet, name: s, partitions: [free, {name: tied, pin: a}]}")
	register(t, c, model.Worker{Name: "a"})
	register(t, c, model.Worker{Name: "b"})
	pin := func(partition, worker string, want admin.Outcome) {
		t.Helper()
		outcome, err := c.Admin.Pin(t.Context(), inS(partition), worker)
		require.Equal(t, want, outcome)
		if want == "" {
			require.ErrorIs(t, err, admin.ErrNotFound)
		}
	}
	pin("typo", "a", "")
	pin("free", "typo", "")
	pin("free", "a", admin.Created)
	pin("free", "a", admin.Unchanged)
	pin("free", "b", admin.Changed)
	require.Equal(t, map[string]string{"s/free": `{"format":1,"worker":"b"}`}, stored(t, c, keys.Of(records.Pin)))
	for _, want := range []admin.Outcome{admin.Deleted, admin.Unchanged} {
		outcome, _, err := c.Admin.Unpin(t.Context(), inS("free"))
		require.NoError(t, err)
		require.Equal(t, want, outcome)
	}

	pin("tied", "b", admin.Created)
	_, declared, err := c.Admin.Unpin(t.Context(), inS("tied"))
	require.NoError(t, err)
	require.Equal(t, "a", declared)
	_, _, err = c.Admin.Unpin(t.Context(), inS("tied"))
	require.ErrorContains(t, err, "take the pin out of the manifest")

	_, err = before(c, func() { _, _ = c.Admin.RemovePartition(t.Context(), "s", "free") }).Pin(t.Context(), inS("free"), "a")
	require.ErrorIs(t, err, admin.ErrNotFound)
	require.Empty(t, stored(t, c, keys.Of(records.Pin)))
}

func TestPromotionLastsUntilThereIsAPrimary(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("{kind: PartitionSet, name: s, partitions: 2}")
	_, _, err := c.Admin.Promote(t.Context(), inS("0"))
	require.ErrorContains(t, err, "does not have requireState")
	c.Apply("{kind: PartitionSet, name: s, partitions: 2, requireState: true}")
	_, _, err = c.Admin.Promote(t.Context(), inS("2"))
	require.ErrorIs(t, err, admin.ErrNotFound)

	// None of these is a primary of partition 0.
	w, _ := register(t, c, model.Worker{Name: "w"})
	withdrawn := replica("0", model.Primary)
	withdrawn.Withdrawn = 2
	grant(t, c, "w", w, withdrawn, replica("1", model.Primary))
	grant(t, c, "dead", 1, replica("0", model.Primary))

	promote := func(ctx context.Context, whileStanding func()) (admin.Outcome, string, error) {
		promotions := c.Client.Watch(ctx, keys.Partition(records.Promotion, inS("0")), clientv3.WithCreatedNotify())
		<-promotions
		var (
			outcome admin.Outcome
			worker  string
			running sync.WaitGroup
		)
		running.Go(func() { outcome, worker, err = c.Admin.Promote(ctx, inS("0")) })
		lease, leaseErr := c.Client.TimeToLive(ctx, clientv3.LeaseID((<-promotions).Events[0].Kv.Lease))
		require.NoError(t, leaseErr)
		require.EqualValues(t, 60, lease.GrantedTTL)
		whileStanding()
		running.Wait()
		require.Empty(t, stored(t, c, keys.Of(records.Promotion)))
		return outcome, worker, err
	}
	interrupted, interrupt := context.WithCancel(t.Context())
	_, _, err = promote(interrupted, interrupt)
	require.ErrorContains(t, err, "no coordinator is running")

	outcome, worker, err := promote(t.Context(), func() { grant(t, c, "w", w, replica("0", model.Primary)) })
	require.NoError(t, err)
	require.Equal(t, admin.Changed, outcome)
	require.Equal(t, "w", worker)
	outcome, _, err = c.Admin.Promote(t.Context(), inS("0"))
	require.NoError(t, err)
	require.Equal(t, admin.Unchanged, outcome)
}
