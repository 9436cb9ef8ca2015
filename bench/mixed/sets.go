package mixed

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

func (c *Cluster) addSets() {
	all := c.size * ReplicasEach
	huge := func(name string, percent, replicas int) model.PartitionSet {
		return model.PartitionSet{Name: name, Partitions: model.Partitions{Count: all * percent / 100 / replicas}, Replicas: replicas}
	}
	store, index, feed := huge("store", 30, 3), huge("index", 20, 2), huge("feed", 10, 1)
	store.Spread, store.Resources = "zone", model.Resources{"cpu": 20, "memory": gibibyte / 8}
	index.Spread, index.Selector = "zone", model.Selector{"disk": {"ssd"}}
	c.Sets = []model.PartitionSet{store, index, feed}
	for left := all * 40 / 100; left > 0; {
		set := c.NewSet()
		set.Replicas = min(set.Replicas, left)
		set.Partitions.Count = min(set.Partitions.Count, left/set.Replicas)
		c.Sets, left = append(c.Sets, set), left-set.Partitions.Count*set.Replicas
	}
}

// NewSet is a small one, of about 100 replicas on average.
func (c *Cluster) NewSet() model.PartitionSet {
	set := model.PartitionSet{Name: fmt.Sprint("set-", c.drawn.sets), Partitions: model.Partitions{Count: c.upTo(256)}, Replicas: 1 + c.weighted(3, 2, 5)}
	c.drawn.sets++
	if set.Replicas > 1 && c.chance(0.7) {
		set.Spread = "zone"
	}
	if c.chance(0.3) {
		set.Selector = c.selector()
	}
	if c.chance(0.2) {
		set.Resources = model.Resources{"cpu": pick[model.Amount](c, 10, 20, 50), "memory": gibibyte / 16}
	}
	return set
}
