package admin

import (
	"context"
	"maps"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

var namingRecords = map[manifest.Kind][]records.Kind{
	manifest.Worker: {records.Registration, records.Restriction}, manifest.PartitionSet: {records.SetSpec},
	manifest.Job: {records.JobSpec}, manifest.Reservation: {records.ReservationSpec},
	manifest.Queue: {records.QueueSpec}, manifest.User: {records.UserSpec}, manifest.Pool: {records.PoolSpec},
}

// Names lists, in order, what the objects of a kind can be called. It reads only keys, and so is quick in a large cluster.
// Jobs and reservations are user/name, and the Caller's own have their bare names too. Users and pools are those that are declared.
func (c *Client) Names(ctx context.Context, kind manifest.Kind) ([]string, error) {
	var reads []clientv3.Op
	for _, of := range namingRecords[kind] {
		reads = append(reads, clientv3.OpGet(c.keys.Of(of), clientv3.WithPrefix(), clientv3.WithKeysOnly()))
	}
	found, err := c.read(ctx, reads...)
	if err != nil {
		return nil, err
	}
	var names []string
	if kind == manifest.Queue {
		names = slices.Collect(model.Lineage(model.DefaultQueue))
	}
	caller := c.Caller()
	for _, r := range found {
		switch key := c.keys.Parse(r.Key); {
		case key.Kind == records.Unknown:
		case kind == manifest.Queue:
			names = slices.AppendSeq(names, model.Lineage(key.Name))
		case key.User == "":
			names = append(names, key.Name)
		case key.User == caller:
			names = append(names, key.Name, key.JobID().String())
		default:
			names = append(names, key.JobID().String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// PartitionNames lists a set's own partitions, and then those that were added to it singly.
func (c *Client) PartitionNames(ctx context.Context, set string) (names []string, _ error) {
	found, err := c.read(ctx, clientv3.OpGet(c.keys.Named(records.SetSpec, set)),
		clientv3.OpGet(c.keys.Pages(records.PartitionSpec, set), clientv3.WithPrefix(), clientv3.WithKeysOnly()))
	own := map[string]bool{}
	for _, s := range c.partitionSets(found) {
		for i := range s.Partitions.Len() {
			name := s.Partitions.At(i).Name
			names, own[name] = append(names, name), true
		}
	}
	for _, r := range found {
		if key := c.keys.Parse(r.Key); key.Kind == records.PartitionSpec && !own[key.Partition] {
			names = append(names, key.Partition)
		}
	}
	return names, err
}

// Labels lists, in order, each key=value that some live worker has.
func (c *Client) Labels(ctx context.Context) ([]string, error) {
	found, err := c.read(ctx, folder(c.keys.Of(records.Registration)))
	pairs := map[string]bool{}
	for _, w := range c.fleetIn(found) {
		for key, value := range w.Labels {
			pairs[key+"="+value] = true
		}
	}
	return slices.Sorted(maps.Keys(pairs)), err
}
