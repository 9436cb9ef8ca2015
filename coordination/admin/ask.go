package admin

import (
	"bytes"
	"context"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/scheduling"
)

// A question is put to a planner that has taken over from some records, and whose results are not written.
type question[T any] func(*scheduling.Planner, []mirror.Record) (T, error)

// ask puts a question about the whole cluster.
func ask[T any](ctx context.Context, c *Client, q question[T]) (none T, _ error) {
	found, err := c.read(ctx, c.allButRoutes()...)
	if err != nil {
		return none, err
	}
	return answer(c, found, q)
}

// askOfJobs is ask for a question about jobs, to which replicas matter only if they take resources.
func askOfJobs[T any](ctx context.Context, c *Client, q question[T]) (none T, _ error) {
	found, err := c.read(ctx, c.allButRoutes()...)
	if err != nil {
		return none, err
	}
	return answer(c, c.forJobs(found), q)
}

// answer has the planner keep what a settled leader has, as the next leader would.
func answer[T any](c *Client, found []mirror.Record, q question[T]) (none T, _ error) {
	s, _, err := state.Load(c.keys, found, 0)
	if err != nil {
		return none, err
	}
	s.Inherit(recordAt(found, c.keys.Of(records.ClusterStatus)).Value)
	return q(s.Planner, found)
}

// recordAt gives the zero record for a key that is not among some.
func recordAt(found []mirror.Record, key string) mirror.Record {
	if at := slices.IndexFunc(found, func(r mirror.Record) bool { return r.Key == key }); at >= 0 {
		return found[at]
	}
	return mirror.Record{}
}

var ofSets = []records.Kind{
	records.SetSpec, records.PartitionSpec, records.Pin, records.AcceptedSet, records.GrantPage, records.ReportPage, records.SetStatus,
}

// forJobs leaves out all the sets, unless one of them takes resources.
func (c *Client) forJobs(found []mirror.Record) []mirror.Record {
	sized := slices.ContainsFunc(found, func(r mirror.Record) bool {
		kind := c.keys.Parse(r.Key).Kind
		return (kind == records.SetSpec || kind == records.AcceptedSet) && mentions(r, "resources")
	})
	if sized {
		return found
	}
	return slices.DeleteFunc(found, func(r mirror.Record) bool { return slices.Contains(ofSets, c.keys.Parse(r.Key).Kind) })
}

// mentions spares the decoding of a record that cannot hold some text as a name or a value. Any escape may stand for it.
func mentions(r mirror.Record, text string) bool {
	return bytes.Contains(r.Value, []byte(`"`+text+`"`)) || bytes.IndexByte(r.Value, '\\') >= 0
}

// allOf reads every record of some kinds.
func (c *Client) allOf(kinds ...records.Kind) []clientv3.Op {
	reads := make([]clientv3.Op, len(kinds))
	for i, kind := range kinds {
		reads[i] = folder(c.keys.Of(kind))
	}
	return reads
}
