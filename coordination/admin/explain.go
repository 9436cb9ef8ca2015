package admin

import (
	"context"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// Explain says what is unplaced, failing, stuck, waiting or moving in a set, and why, and how many workers each rule turns away.
// Like the other explanations, it runs the leader's planner on what is in etcd, so it needs no leader, and changes nothing.
func (c *Client) Explain(ctx context.Context, set string) (e model.Explanation, _ error) {
	reading, err := c.readSet(ctx, model.PartitionID{Set: set})
	if err != nil {
		return e, err
	} else if !reading.spec.Exists() {
		return e, notFound("partition set", set)
	}
	e, err = answer(c, reading.found, func(p *scheduling.Planner, _ []mirror.Record) (model.Explanation, error) {
		if reading.resting != nil {
			return model.Explanation{Name: set, Status: *reading.resting, Census: p.Census(set, time.Now()), Findings: []model.Finding{}}, nil
		}
		return p.Explain(set, time.Now())
	})
	e.Findings, e.Events = append(reading.obstacles, e.Findings...), c.lately(ctx, model.KindSet.Named(set))
	return e, err
}

// lately is empty if the history cannot be read, which some roles may not do, and which is not worth a failure.
func (c *Client) lately(ctx context.Context, object model.Ref) []model.Event {
	const eventsShown = 5
	events, _ := c.Events(ctx, EventFilter{Object: object, Last: eventsShown})
	return append([]model.Event{}, events...)
}

// ExplainPartition says where a partition's replicas are and why, why it last moved, what it waits for, and how many workers each rule turns away.
func (c *Client) ExplainPartition(ctx context.Context, id model.PartitionID) (none model.PartitionExplanation, _ error) {
	reading, err := c.readSet(ctx, id)
	if err != nil {
		return none, err
	}
	return answer(c, reading.found, func(p *scheduling.Planner, _ []mirror.Record) (e model.PartitionExplanation, err error) {
		e, found := p.ExplainPartition(id, time.Now())
		switch {
		case !found && !reading.spec.Exists():
			return none, notFound("partition set", id.Set)
		case !found:
			return none, notFound("partition", id.Partition)
		case reading.resting == nil:
			e.Findings, err = p.Waits(id, time.Now())
		}
		e.Findings = append(reading.obstacles, e.Findings...)
		return e, err
	})
}

// A setReading has the records that a question about one set needs.
type setReading struct {
	spec  mirror.Record
	found []mirror.Record
	// resting is the set's status if a leader has nothing left to do for it. The records are then too few for a cycle.
	resting *model.SetStatus
	// obstacles hold up the whole set.
	obstacles []model.Finding
}

// readSet is for a question about one partition too, unless the ID names none.
func (c *Client) readSet(ctx context.Context, id model.PartitionID) (reading setReading, _ error) {
	specKey, statusKey := c.keys.Named(records.SetSpec, id.Set), c.keys.Named(records.SetStatus, id.Set)
	own := append(c.allOf(records.Candidate, records.ClusterStatus), clientv3.OpGet(specKey), clientv3.OpGet(statusKey))
	found, err := c.read(ctx, own...)
	if err != nil {
		return reading, err
	}
	stored := index(found)
	reading.spec = stored[specKey]
	sets := c.partitionSets(found)
	if len(sets) == 0 && !stored[statusKey].Exists() {
		return reading, notFound("partition set", id.Set)
	}
	set := append(sets, PartitionSet{})[0] // one that has been deleted may still be stopping
	reading.obstacles = obstacles(c.isLed(found), set.Error)
	resting := set.Status != nil && set.Status.Settled && set.Status.Reason == ""
	if resting && len(reading.obstacles) == 0 && c.leaderHasSeen(stored, reading.spec.Modified) {
		if reading.found, err = c.readResting(ctx, id, set.Resources); err != nil || !c.hasPins(reading.found, id.Set) {
			reading.resting = set.Status
			return reading, err
		}
	}
	reading.found, err = c.read(ctx, c.allButRoutes()...)
	return reading, err
}

// hasPins may err toward yes. A set's status does not say whether its pins are honoured.
func (c *Client) hasPins(found []mirror.Record, set string) bool {
	return slices.ContainsFunc(found, func(r mirror.Record) bool {
		key := c.keys.Parse(r.Key)
		return key.Name == set && (key.Kind == records.Pin || (key.Kind == records.SetSpec || key.Kind == records.PartitionSpec) && mentions(r, "pin"))
	})
}

// readResting reads the grants only of the workers that have the partition, or whose limits they count toward, and the partition's reports.
func (c *Client) readResting(ctx context.Context, id model.PartitionID, size model.Resources) ([]mirror.Record, error) {
	reads, sized := c.allOf(records.Registration, records.Restriction, records.GrantPage), !size.IsNone()
	if sized {
		reads = append(c.allOf(records.Registration, records.GrantPage, records.JobStatus, records.ReservationStatus), folder(c.keys.Specs()))
	} else {
		reads = append(reads, clientv3.OpGet(c.keys.Named(records.SetSpec, id.Set)),
			folder(c.keys.Pages(records.PartitionSpec, id.Set)), folder(c.keys.Pages(records.Pin, id.Set)))
	}
	found, err := c.read(ctx, reads...)
	if err != nil {
		return nil, err
	}
	var reports []clientv3.Op
	counted := map[string]bool{}
	for _, r := range found {
		switch key := c.keys.Parse(r.Key); {
		case key.Kind == records.Registration && mentions(r, "maxReplicas"):
			counted[key.Name] = true
		case key.Kind == records.GrantPage && id.Partition != "" && mentions(r, id.Partition) && grants(key, r, id):
			counted[key.Name], reports = true, append(reports, clientv3.OpGet(c.keys.Page(records.ReportPage, key.PageID())))
		}
	}
	found = slices.DeleteFunc(found, func(r mirror.Record) bool {
		key := c.keys.Parse(r.Key)
		return !sized && (key.Kind == records.TaskPage || key.Kind == records.GrantPage && !counted[key.Name])
	})
	return c.readMore(ctx, found, reports)
}

func grants(key records.Key, r mirror.Record, id model.PartitionID) bool {
	page, _ := records.DecodePage(key, r.Value) // the leader writes a damaged one again
	return slices.ContainsFunc(page.Grants, func(g model.Grant) bool { return g.ID() == id })
}

// readMore adds to some records those of any number of reads, which may be of later revisions.
func (c *Client) readMore(ctx context.Context, found []mirror.Record, reads []clientv3.Op) ([]mirror.Record, error) {
	for some := range batch.Split(reads, func(read clientv3.Op) int { return len(read.KeyBytes()) }) {
		more, err := c.read(ctx, some...)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

const unusableSpec = "the stored spec cannot be used; apply it again: "

// obstacles are the findings that come before all others.
func obstacles(led bool, damage string) []model.Finding {
	findings := []model.Finding{}
	if !led {
		findings = waitingFirst(findings, noLeader)
	}
	if damage != "" {
		findings = waitingFirst(findings, unusableSpec+damage)
	}
	return findings
}

func waitingFirst(findings []model.Finding, reason string) []model.Finding {
	return slices.Insert(findings, 0, model.Finding{Kind: model.FindingWaiting, Reason: reason})
}
