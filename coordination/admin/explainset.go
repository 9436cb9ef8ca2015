package admin

import (
	"context"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// Explain says what is unplaced, failing, stuck, waiting or moving in a set, and why, and how many workers each rule turns away.
// Like the other explanations, it runs the leader's planner on what is in etcd, so it needs no leader, and changes nothing.
func (c *Client) Explain(ctx context.Context, name string) (e model.Explanation, _ error) {
	set, err := c.readSet(ctx, name)
	if err != nil {
		return e, err
	} else if set.Name == "" {
		return e, notFound("partition set", name)
	}
	if set.resting {
		e = model.Explanation{Name: name, Status: *set.Status, Findings: []model.Finding{}, Extent: model.Extent{Brief: c.brief}}
	}
	if !e.Brief {
		e, err = askOfSet(ctx, c, set, "", func(p *scheduling.Planner, _ []mirror.Record) (model.Explanation, error) {
			if !set.resting {
				return p.Explain(name, time.Now())
			}
			e.Census = p.Census(name, time.Now())
			return e, nil
		})
	}
	e.Findings, e.Events = append(set.obstacles, e.Findings...), c.lately(ctx, model.KindSet.Named(name))
	return e, err
}

// ExplainPartition says where a partition's replicas are and why, why it last moved, what it waits for, and how many workers each rule turns away.
func (c *Client) ExplainPartition(ctx context.Context, id model.PartitionID) (none model.PartitionExplanation, _ error) {
	set, err := c.readSet(ctx, id.Set)
	if err != nil {
		return none, err
	}
	return askOfSet(ctx, c, set, id.Partition, func(p *scheduling.Planner, _ []mirror.Record) (e model.PartitionExplanation, err error) {
		e, found := p.ExplainPartition(id, time.Now())
		switch {
		case !found && set.Name == "":
			return none, notFound("partition set", id.Set)
		case !found:
			return none, notFound("partition", id.Partition)
		case !set.resting:
			e.Findings, err = p.Waits(id, time.Now())
		case c.brief:
			e.Census, e.Brief = model.Census{}, true
		}
		e.Findings = append(set.obstacles, e.Findings...)
		return e, err
	})
}

// A setReading is what a set's own keys say of it.
type setReading struct {
	// PartitionSet is zero for one that has been deleted, and is still stopping.
	PartitionSet
	// resting means that a leader has nothing left to do for it, so that no cycle is needed to tell what it waits for.
	resting bool
	// obstacles hold up the whole set.
	obstacles []model.Finding
}

func (c *Client) readSet(ctx context.Context, name string) (set setReading, _ error) {
	statusKey := c.keys.Named(records.SetStatus, name)
	found, err := c.read(ctx, slices.Concat(c.allOf(records.Candidate, records.ClusterStatus), gets(statusKey), c.setReads(name))...)
	if err != nil {
		return set, err
	}
	stored := index(found)
	if sets := c.partitionSets(found); len(sets) > 0 {
		set.PartitionSet = sets[0]
	} else if !stored[statusKey].Exists() {
		return set, notFound("partition set", name)
	}
	set.obstacles = obstacles(c.isLed(found), set.Error)
	set.resting = set.rests() && c.isLed(found) && c.leaderHasSeen(stored, stored[c.keys.Named(records.SetSpec, name)].Modified) && !c.hasPins(found)
	return set, nil
}

// hasPins may err toward yes. A set's status does not say whether its pins are honoured.
func (c *Client) hasPins(own []mirror.Record) bool {
	return slices.ContainsFunc(own, func(r mirror.Record) bool {
		kind := c.keys.Parse(r.Key).Kind
		return kind == records.Pin || (kind == records.SetSpec || kind == records.PartitionSpec) && mentions(r, "pin")
	})
}

// askOfSet puts a question about a set, and about one of its partitions unless that is empty.
func askOfSet[T any](ctx context.Context, c *Client, set setReading, partition string, q question[T]) (none T, _ error) {
	if !set.resting {
		return ask(ctx, c, q)
	}
	found, err := c.readResting(ctx, model.PartitionID{Set: set.Name, Partition: partition}, !set.Resources.IsNone() && !c.brief)
	if err != nil {
		return none, err
	}
	return answer(c, found, q)
}

// readResting keeps the grants only of the workers that have the partition, or whose limits they count toward, and reads the partition's reports.
func (c *Client) readResting(ctx context.Context, id model.PartitionID, sized bool) ([]mirror.Record, error) {
	reads := append(c.allOf(records.Registration, records.Restriction, records.GrantPage), c.setReads(id.Set)...)
	if sized {
		reads = append(c.allOf(records.Registration, records.GrantPage, records.JobStatus, records.ReservationStatus), folder(c.keys.Specs()))
	}
	found, err := c.read(ctx, reads...)
	if err != nil {
		return nil, err
	}
	var reports []clientv3.Op
	counted := map[string]bool{}
	if !c.brief {
		for _, r := range c.mentioning(found, "maxReplicas", records.Registration) {
			counted[c.keys.Parse(r.Key).Name] = true
		}
	}
	for _, page := range c.pagesWith(found, id) {
		counted[page.Worker], reports = true, append(reports, clientv3.OpGet(c.keys.Page(records.ReportPage, page)))
	}
	return c.readMore(ctx, c.without(found, func(key records.Key, _ mirror.Record) bool {
		return !sized && (key.Kind == records.TaskPage || key.Kind == records.GrantPage && !counted[key.Name])
	}), reports)
}

// pagesWith finds the pages that grant a partition, if the ID names one. The leader writes a damaged one again.
func (c *Client) pagesWith(found []mirror.Record, id model.PartitionID) []model.PageID {
	if id.Partition == "" {
		return nil
	}
	grants := func(g records.GrantGroup) bool { return g.Set == id.Set && slices.Contains(g.Partitions, id.Partition) }
	return slices.DeleteFunc(decodeEach(c, found, records.GrantPage, func(key records.Key, r mirror.Record) (none model.PageID) {
		var page records.GrantRecord
		if mentions(r, id.Set) && mentions(r, id.Partition) && records.Decode(r.Value, &page) == nil && slices.ContainsFunc(page.Grants, grants) {
			return key.PageID()
		}
		return none
	}), func(page model.PageID) bool { return page.Worker == "" })
}
