package admin

import (
	"context"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A spec is what a key should hold. An empty value means that the key should not exist.
type spec struct {
	key, value string
	// replacing, if it is set, gives the spec to store instead if the key exists.
	replacing func(context.Context, mirror.Record) (spec, error)
	// again has it written even if it is what the key holds.
	again bool
	// One of these is set if it is a queue's, a reservation's or a job's, and index is then its own among those given.
	queue       *queueChange
	reservation *model.Reservation
	job         *model.Job
	index       int
	// requests has the reservation that the job names, if there is one.
	requests Requests
}

func putting(key string, r records.Record) spec {
	return spec{key: key, value: string(records.Encode(r))}
}

// over gives the write, if any, that turns what is stored into the spec.
func (s spec) over(found snapshot) (Outcome, []clientv3.Op) {
	switch old := found[s.key]; {
	case old.Exists() && s.value == "":
		return Deleted, []clientv3.Op{clientv3.OpDelete(s.key)}
	case string(old.Value) == s.value && !s.again:
		return Unchanged, nil
	case old.Exists():
		return Changed, []clientv3.Op{clientv3.OpPut(s.key, s.value)}
	default:
		return Created, []clientv3.Op{clientv3.OpPut(s.key, s.value)}
	}
}

// store puts the specs that differ from what is stored, provided that some sets exist and can be read, and that queues admit them.
// Its transactions go one after another, since a job's revision is its age.
func (c *Client) store(ctx context.Context, specs []spec, inSets ...string) (outcomes []Outcome, err error) {
	runs, allNew := transactions(specs), true
	if len(runs) > 1 {
		if err := c.admitAhead(ctx, specs); err != nil {
			return nil, err
		}
	}
	for _, run := range runs {
		reads := readsOf(run)
		for _, set := range inSets {
			reads = append(reads, c.setHead(set))
		}
		var guess snapshot
		if run[0].job != nil && allNew {
			guess = c.nothingStored() // most jobs are new, and should not wait for a read to start
		}
		done, err := updateFrom(ctx, c, guess, reads, func(found snapshot) ([]Outcome, []clientv3.Op, error) {
			for _, set := range inSets {
				if _, err := c.setIn(ctx, found, set); err != nil {
					return nil, nil, err
				}
			}
			return c.admittedWrites(ctx, run, found)
		})
		if err != nil {
			return outcomes, err
		}
		outcomes, allNew = append(outcomes, done...), !slices.Contains(done, Changed) && !slices.Contains(done, Unchanged)
	}
	return outcomes, nil
}

func transactions(specs []spec) [][]spec {
	return slices.Collect(batch.Split(specs, func(s spec) int { return len(s.key) + len(s.value) }))
}

func readsOf(specs []spec) []clientv3.Op {
	reads := make([]clientv3.Op, len(specs))
	for i, s := range specs {
		reads[i] = clientv3.OpGet(s.key)
	}
	return reads
}

// admittedWrites is writesFor, if queues admit the jobs. It raises the fence along with any queue.
func (c *Client) admittedWrites(ctx context.Context, specs []spec, found snapshot) ([]Outcome, []clientv3.Op, error) {
	g, err := c.gateFor(ctx, found, specs)
	if err != nil {
		return nil, nil, err
	} else if err := g.check(ctx, g.doubtful(), found); err != nil {
		return nil, nil, err
	}
	outcomes, writes, err := writesFor(ctx, specs, found)
	for i, outcome := range outcomes {
		if specs[i].queue != nil && outcome != Unchanged {
			return outcomes, append(writes, c.fenceRaising()), nil
		}
	}
	return outcomes, writes, err
}

func writesFor(ctx context.Context, specs []spec, found snapshot) (outcomes []Outcome, writes []clientv3.Op, err error) {
	outcomes, writes = make([]Outcome, 0, len(specs)), make([]clientv3.Op, 0, len(specs))
	for _, s := range specs {
		if old := found[s.key]; old.Exists() && s.replacing != nil {
			if s, err = s.replacing(ctx, old); err != nil {
				return nil, nil, err
			}
		}
		outcome, put := s.over(found)
		outcomes, writes = append(outcomes, outcome), append(writes, put...)
	}
	return outcomes, writes, nil
}
