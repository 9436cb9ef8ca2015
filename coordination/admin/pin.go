package admin

import (
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// Pin gives a live worker the primary of a partition whenever it can have it. It overrides a pin in the partition's spec.
func (c *Client) Pin(ctx context.Context, id model.PartitionID, worker string) (Outcome, error) {
	pin := putting(c.keys.Partition(records.Pin, id), &records.PinRecord{Worker: worker})
	registration := c.keys.Named(records.Registration, worker)
	reads := []clientv3.Op{clientv3.OpGet(pin.key), head(registration)}
	outcome, err := updatePartition(ctx, c, id, reads, func(s subject, found snapshot) (Outcome, []clientv3.Op, error) {
		outcome, writes := pin.over(found)
		if s.missing == nil && outcome != Unchanged && !found[registration].Exists() {
			return "", nil, notFound("worker", worker)
		}
		return outcome, writes, s.missing
	})
	return outcome, failed(err, "pin")
}

// Unpin lifts a Pin. It returns the worker, if any, that the partition's spec pins it to, and to which it is pinned again.
// That pin goes only with a change to the spec, so Unpin fails if there is no other to lift.
func (c *Client) Unpin(ctx context.Context, id model.PartitionID) (outcome Outcome, declared string, err error) {
	none := spec{key: c.keys.Partition(records.Pin, id)}
	outcome, err = updatePartition(ctx, c, id, []clientv3.Op{clientv3.OpGet(none.key)}, func(s subject, found snapshot) (Outcome, []clientv3.Op, error) {
		outcome, writes := none.over(found)
		if declared = s.Pin; outcome == Deleted {
			return outcome, writes, nil // a pin may outlast its partition
		} else if declared != "" {
			return "", nil, fmt.Errorf("partition %q is pinned to %s by its own spec; take the pin out of the manifest and apply it, "+
				"or add the partition again without one", id.Partition, declared)
		}
		return outcome, nil, s.missing
	})
	return outcome, declared, failed(err, "unpin")
}
