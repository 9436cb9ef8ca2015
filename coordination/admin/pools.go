package admin

import (
	"maps"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A Pool is a pool, with the sum of its live workers.
type Pool struct {
	model.Pool
	// Declared is false for a pool that only its workers name.
	Declared bool            `json:"declared"`
	Workers  int             `json:"workers"`
	Capacity model.Resources `json:"capacity,omitempty"`
	// Error says why the stored spec cannot be used.
	Error string `json:"error,omitempty"`
}

// Pools lists the pools that are declared or have a worker, or the one with a name.
func (c *Client) Pools(name string) List[Pool] {
	reads := []clientv3.Op{c.oneOrAll(records.PoolSpec, name), folder(c.keys.Of(records.Registration))}
	return List[Pool]{client: c, reads: reads, build: func(found []mirror.Record) ([]Pool, error) {
		return slices.DeleteFunc(c.pools(found), func(p Pool) bool { return name != "" && p.Name != name }), nil
	}}
}

func (c *Client) pools(found []mirror.Record) []Pool {
	byName := map[string]*Pool{}
	named := func(name string) *Pool {
		if byName[name] == nil {
			byName[name] = &Pool{Pool: model.Pool{Name: name}, Capacity: model.Resources{}}
		}
		return byName[name]
	}
	for _, r := range found {
		if key := c.keys.Parse(r.Key); key.Kind == records.PoolSpec {
			pool := named(key.Name)
			pool.Declared = true
			if spec, err := records.DecodePool(key, r.Value); err != nil {
				pool.Error = err.Error()
			} else {
				pool.Pool = spec
			}
		}
	}
	for _, w := range c.fleetIn(found) {
		pool := named(w.PoolName())
		pool.Workers++
		pool.Capacity.Add(w.Capacity, 1)
	}
	pools := []Pool{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		pools = append(pools, *byName[name])
	}
	return pools
}
