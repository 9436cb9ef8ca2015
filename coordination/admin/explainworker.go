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

// A WorkerExplanation is a worker, with what it has of each set and job, what keeps more from it, and what it holds up.
type WorkerExplanation struct {
	Worker Worker `json:"worker"`
	model.WorkerExplanation
}

// ExplainWorker is Explain for a worker, which may have gone if it is awaited or restricted. It reads no other worker's grants.
func (c *Client) ExplainWorker(ctx context.Context, name string) (none WorkerExplanation, _ error) {
	reads := append(c.workerReads(name), folder(c.keys.Of(records.Candidate)), folder(c.keys.Pages(records.ReportPage, name)))
	if !c.brief {
		reads = append(reads, c.allOf(records.SetSpec, records.ReservationStatus)...)
	}
	own, err := c.read(ctx, reads...)
	if err != nil {
		return none, err
	}
	own = c.without(own, func(key records.Key, r mirror.Record) bool {
		return key.Kind == records.ReservationStatus && !mentions(r, name)
	})
	found, err := c.readMore(ctx, own, c.besideWorker(own))
	if err != nil {
		return none, err
	}
	workers := c.workersIn(found, true)
	at := slices.IndexFunc(workers, func(w Worker) bool { return w.Name == name })
	if at < 0 {
		return none, notFound("worker", name)
	}
	return answer(c, found, func(p *scheduling.Planner, _ []mirror.Record) (WorkerExplanation, error) {
		e := WorkerExplanation{Worker: workers[at], WorkerExplanation: p.ExplainWorker(name, time.Now())}
		if e.Brief = c.brief; e.Worker.Draining && !e.Worker.Gone {
			if drain, err := c.drainProgress(ctx, name); err == nil && drain.Reason != "" { // it may have been undrained since
				e.Findings = waitingFirst(e.Findings, "its drain waits: "+drain.Reason)
			}
		}
		e.Findings, e.Events = append(obstacles(c.isLed(own), ""), e.Findings...), c.lately(ctx, model.KindWorker.Named(name))
		return e, nil
	})
}

// besideWorker reads what a worker's pages name, and the requests of the bookings that have been read with them.
func (c *Client) besideWorker(own []mirror.Record) []clientv3.Op {
	named := c.namedOn(own)
	reads := c.eachOf(records.Registration, named.successors)
	if c.brief {
		reads = append(reads, c.eachOf(records.SetSpec, named.sets)...)
	}
	for _, id := range named.jobs {
		reads = append(reads, c.jobReads(id)...)
	}
	return append(reads, decodeEach(c, own, records.ReservationStatus, func(key records.Key, _ mirror.Record) clientv3.Op {
		return clientv3.OpGet(c.keys.Reservation(records.ReservationSpec, key.ReservationID()))
	})...)
}
