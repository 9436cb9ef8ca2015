package admin

import (
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A PartitionSet is a set's spec, with its status once the leader has seen it.
type PartitionSet struct {
	model.PartitionSet
	Status *model.SetStatus `json:"status,omitempty"`
	// Error says why the stored spec cannot be used.
	Error string `json:"error,omitempty"`
}

// PartitionSets lists the sets, or the one with a name.
func (c *Client) PartitionSets(name string) List[PartitionSet] {
	return List[PartitionSet]{
		client: c,
		reads:  []clientv3.Op{c.oneOrAll(records.SetSpec, name), c.oneOrAll(records.SetStatus, name)},
		build:  func(found []mirror.Record) ([]PartitionSet, error) { return c.partitionSets(found), nil },
	}
}

func (c *Client) partitionSets(found []mirror.Record) []PartitionSet {
	stored := index(found)
	sets := decodeEach(c, found, records.SetSpec, func(key records.Key, r mirror.Record) PartitionSet {
		record, err := records.DecodeSet(key, r.Value)
		set := PartitionSet{PartitionSet: record.PartitionSet}
		if err != nil {
			set = PartitionSet{PartitionSet: model.PartitionSet{Name: key.Name}, Error: err.Error()}
		}
		var status records.SetStatusRecord
		if r := stored[c.keys.Named(records.SetStatus, key.Name)]; r.Exists() && records.Decode(r.Value, &status) == nil {
			set.Status = &status.SetStatus
		}
		return set
	})
	slices.SortFunc(sets, func(x, y PartitionSet) int { return strings.Compare(x.Name, y.Name) })
	return sets
}

// rests reports whether a leader that has seen the set has nothing left to do for it.
func (s *PartitionSet) rests() bool {
	return s.Error == "" && s.Status != nil && s.Status.Settled && s.Status.Reason == ""
}

// sizesIn gives what one replica takes, for each set among some records that takes anything.
func (c *Client) sizesIn(found []mirror.Record) map[string]model.Resources {
	sizes := map[string]model.Resources{}
	for _, set := range c.partitionSets(c.mentioning(found, "resources", records.SetSpec)) {
		if len(set.Resources) > 0 {
			sizes[set.Name] = set.Resources
		}
	}
	return sizes
}
