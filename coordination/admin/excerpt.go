package admin

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// An excerpt is a part of a cluster's records from which a planner gives the same answer to some question as from all of them.
// Those that take several reads may be of several revisions.

// mentions spares the decoding of a record that cannot hold some text as a name or a value. Any escape may stand for it.
func mentions(r mirror.Record, text string) bool {
	// A search is quick only if its first byte is rare, which a quotation mark is not.
	for rest, sought := r.Value, []byte(text+`"`); ; {
		at := bytes.Index(rest, sought)
		if at < 0 {
			return bytes.IndexByte(r.Value, '\\') >= 0
		} else if at > 0 && rest[at-1] == '"' {
			return true
		}
		rest = rest[at+1:]
	}
}

// mentioning picks the records of one kind that may hold some text.
func (c *Client) mentioning(found []mirror.Record, text string, kind records.Kind) (picked []mirror.Record) {
	for _, r := range found {
		if strings.HasPrefix(r.Key, c.keys.Of(kind)) && mentions(r, text) {
			picked = append(picked, r)
		}
	}
	return picked
}

// without deletes some records from a list.
func (c *Client) without(found []mirror.Record, unwanted func(records.Key, mirror.Record) bool) []mirror.Record {
	return slices.DeleteFunc(found, func(r mirror.Record) bool { return unwanted(c.keys.Parse(r.Key), r) })
}

// setReads are of all that says what a set should be.
func (c *Client) setReads(set string) []clientv3.Op {
	return append(gets(c.keys.Named(records.SetSpec, set), c.keys.Named(records.AcceptedSet, set)),
		folder(c.keys.Pages(records.PartitionSpec, set)), folder(c.keys.Pages(records.Pin, set)))
}

// jobReads are of all a job's records but its grants.
func (c *Client) jobReads(id model.JobID) []clientv3.Op {
	return append(gets(c.keys.Job(records.JobSpec, id), c.keys.Job(records.AcceptedJob, id), c.keys.Job(records.JobStatus, id)),
		folder(c.keys.Blocks(records.Progress, id)))
}

var ofWorkers = []records.Kind{records.Registration, records.Restriction, records.Eviction, records.KnownWorker}

// readHolders adds to some reads the pages of grants that are wanted, with their reports, and the workers that they name.
// Grants are keyed by worker, so it has to look through them all.
func (c *Client) readHolders(ctx context.Context, reads []clientv3.Op, wanted func(records.Kind, mirror.Record) bool) ([]mirror.Record, error) {
	found, err := c.read(ctx, slices.Concat(reads, c.allOf(ofWorkers...), c.allOf(records.GrantPage))...)
	if err != nil {
		return nil, err
	}
	holders := map[string]bool{}
	found = c.without(found, func(key records.Key, r mirror.Record) bool {
		isPage := key.Kind == records.GrantPage || key.Kind == records.TaskPage
		if isPage && wanted(key.Kind, r) {
			holders[key.Name] = true
			return false
		}
		return isPage || key.Kind == records.Welcome
	})
	for _, successor := range c.namedOn(c.mentioning(found, "movingTo", records.GrantPage)).successors {
		holders[successor] = true
	}
	return c.withReports(ctx, c.without(found, func(key records.Key, _ mirror.Record) bool {
		return slices.Contains(ofWorkers, key.Kind) && !holders[key.Name]
	}))
}

var reportKinds = map[records.Kind]records.Kind{records.GrantPage: records.ReportPage, records.TaskPage: records.TaskReport}

// withReports adds the report of each page of grants among some records.
func (c *Client) withReports(ctx context.Context, found []mirror.Record) ([]mirror.Record, error) {
	var keys []string
	for _, r := range found {
		if key := c.keys.Parse(r.Key); reportKinds[key.Kind] != records.Unknown {
			keys = append(keys, c.keys.Page(reportKinds[key.Kind], key.PageID()))
		}
	}
	return c.readMore(ctx, found, gets(keys...))
}

// named is what some pages of grants name, each once. A damaged page names nothing.
type named struct {
	sets []string
	jobs []model.JobID
	// successors are the workers that replicas are moving to.
	successors []string
}

func (c *Client) namedOn(pages []mirror.Record) named {
	sets, jobs, successors := map[string]bool{}, map[model.JobID]bool{}, map[string]bool{}
	for _, r := range pages {
		if key := c.keys.Parse(r.Key); key.Kind == records.TaskPage {
			page, _ := records.DecodeTaskPage(key, r.Value)
			for _, g := range page.Grants {
				jobs[g.JobID] = true
			}
		} else if key.Kind == records.GrantPage {
			page, _ := records.DecodePage(key, r.Value)
			for _, g := range page.Grants {
				if sets[g.Set] = true; g.MovingTo != "" && g.MovingTo != key.Name {
					successors[g.MovingTo] = true
				}
			}
		}
	}
	return named{slices.Collect(maps.Keys(sets)), slices.Collect(maps.Keys(jobs)), slices.Collect(maps.Keys(successors))}
}
