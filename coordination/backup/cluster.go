package backup

import (
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
)

// A Cluster is what a backup is taken of, or restored into.
type Cluster struct {
	Client *clientv3.Client
	// Prefix is where its keys are. The default is records.DefaultPrefix.
	Prefix string
}

func (c Cluster) keys() records.Keys { return records.Under(c.Prefix) }

// Contents counts the objects in a backup.
type Contents struct {
	PartitionSets int `json:"partitionSets"`
	Jobs          int `json:"jobs"`
	Reservations  int `json:"reservations"`
	Queues        int `json:"queues"`
	// Others are users, pools, single partitions, pins, cordons, drains and the pause.
	Others int `json:"others"`
}

func (c *Contents) count(kind records.Kind) {
	switch {
	case kind == records.SetSpec:
		c.PartitionSets++
	case kind == records.JobSpec:
		c.Jobs++
	case kind == records.ReservationSpec:
		c.Reservations++
	case kind == records.QueueSpec:
		c.Queues++
	case isLasting(kind):
		c.Others++
	}
}

// isLasting leaves out the specs that are about a lease or a write in one etcd, and mean nothing in another.
func isLasting(kind records.Kind) bool {
	return kind.IsSpec() && !slices.Contains([]records.Kind{records.Promotion, records.Eviction, records.Fence, records.UserFence}, kind)
}
