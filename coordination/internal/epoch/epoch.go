// Package epoch is the leader's work: cycles that plan from one reading of etcd, and write the results.
// It reaches etcd and the clock only through a World, so the simulation runs it as it is.
package epoch

import (
	"context"
	"fmt"
	"iter"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/internal/history"
	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

type epoch struct {
	world   World
	keys    records.Keys
	logger  hclog.Logger
	state   *state.State
	results *results
	journal history.Journal
	ring    *history.Ring

	// repaired is the revision at which the last cycle undid damage, or 0.
	repaired   int64
	stopSearch context.CancelFunc
}

// Run uses up a standby, which may have followed any part of the past, or none.
// It returns only with an error. Whatever that is, another epoch can start from what etcd holds.
func Run(ctx context.Context, world World, standby *state.Standby, keys records.Keys, logger hclog.Logger) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	e := epoch{world: world, keys: keys, logger: logger}
	if err := e.begin(ctx, standby); err != nil {
		return err
	}
	for {
		if err := e.cycle(ctx); err != nil {
			return err
		}
	}
}

// begin shuts out every earlier write, and waits until the mirror shows all those that landed.
func (e *epoch) begin(ctx context.Context, standby *state.Standby) error {
	raised, err := e.world.Raise(ctx)
	if err != nil {
		return fmt.Errorf("begin an epoch: %w", err)
	}
	all, revision, err := e.world.Reach(ctx, raised)
	if err != nil {
		return err
	}
	var stale []string
	if e.state, stale, err = standby.TakeOver(all, revision); err != nil {
		return err
	}
	e.state.Logger = e.logger
	e.results = newResults(e.keys, e.world, all)
	e.state.Inherit(e.results.stored[e.keys.Of(records.ClusterStatus)])
	e.results.stamp = records.TokenRecord{Epoch: raised, Seen: revision}
	e.results.stale = make(map[string]bool, len(stale))
	for _, key := range stale {
		e.results.stale[key] = true
	}
	e.openHistory(all)
	return nil
}

func (e *epoch) cycle(ctx context.Context) error {
	// 1. Replace dead primaries, before anything that could take a while.
	promotions, urgent, err := e.state.Planner.Failover(e.world.Now())
	if err != nil {
		return fmt.Errorf("refusing to write an unsafe promotion: %w", err)
	}
	var written int64
	if urgent {
		e.stagePages(promotions.Pages)
		if written, err = e.results.commit(ctx, promotions.Token); err != nil {
			return err
		}
	}

	// 2. Decide the rest, check it, and commit it.
	began := e.world.Now()
	result, err := e.state.Planner.Cycle(began)
	if err != nil {
		return fmt.Errorf("refusing to write an unsafe plan: %w", err)
	}
	e.search(ctx, result.Jobs)
	pages := e.stage(result)
	e.results.sweep()
	e.journal.Add(began, e.state.TakeDecisions(result)...)
	var events []model.Event
	due := e.results.catchUp(e.world.Now(), pages)
	if due.IsZero() {
		events, due = e.stageEvents(began, result.Settled), e.journal.Due()
	}
	last, err := e.results.commit(ctx, result.Token)
	if err != nil {
		return err
	}
	e.logEvents(events)
	rerun, err := e.recur(ctx, result.Jobs.Recurring, result.Token)
	if err != nil {
		return err
	}
	e.world.Witness(Report{Timings: result.Timings, Events: events, Damaged: e.state.Damaged(), Planner: e.state.Planner})
	if written = max(e.repaired, written, last, rerun); pages > 0 {
		e.logger.Debug("wrote grants", "pages", pages, "revision", written, "took", e.world.Now().Sub(began))
	}

	// 3. Wait for something to change, and fold it in. That includes what was just written.
	if written == 0 {
		e.world.Await(ctx, moment.Earliest(result.Wake, due))
	}
	if answer, ready := e.world.Answer(); ready {
		e.take(answer)
	}
	changes, revision, err := e.world.Reach(ctx, written)
	if err != nil {
		return err
	}
	for _, key := range e.results.repair(changes) {
		e.journal.Add(began, model.Decision{Subject: model.KindRecord.Named(key), Action: model.ActionRepaired, Detail: "someone else had written it"})
	}
	// The next leader looks for damage only after what the stamp has seen, so the repairs land before that moves on.
	if e.repaired, err = e.results.commit(ctx, result.Token); err != nil {
		return err
	}
	e.state.Apply(changes, revision)
	e.results.stamp.Seen = revision
	return context.Cause(ctx)
}

func (e *epoch) stage(result scheduling.Result) (pages int) {
	for name, accepted := range e.state.TakeAccepted() {
		e.results.put(e.keys.Named(records.AcceptedSet, name), records.Encode(accepted))
	}
	for name, known := range result.Known {
		e.results.set(e.keys.Named(records.KnownWorker, name), known != nil, func() []byte {
			return records.Encode(&records.KnownWorkerRecord{KnownWorker: *known})
		})
	}
	for name, incarnation := range result.Welcomed {
		e.results.set(e.keys.Welcome(name), incarnation != 0, func() []byte { return records.Encode(&records.WelcomeRecord{Incarnation: incarnation}) })
	}
	e.stageReservations(result.Reservations)
	pages = e.stagePages(result.Pages) + e.stageJobs(result.Jobs)
	for page := range result.Routes {
		e.results.set(e.keys.Routes(page.RoutePageID), len(page.Routes) > 0, func() []byte { return records.EncodeRoutes(page) })
	}
	for name, status := range result.Statuses {
		if status == nil {
			e.results.remove(e.keys.Named(records.AcceptedSet, name)) // its last replica has stopped
		}
		e.results.set(e.keys.Named(records.SetStatus, name), status != nil, func() []byte {
			return records.Encode(&records.SetStatusRecord{SetStatus: *status})
		})
	}
	// It vouches for the other statuses, and so waits with them.
	status := e.state.Status(result.Settled)
	e.results.putSoon(e.keys.Of(records.ClusterStatus), func() []byte { return records.Encode(status) })
	return pages
}

func (e *epoch) stagePages(pages iter.Seq[model.Page]) (n int) {
	for page := range pages {
		e.results.set(e.keys.Page(records.GrantPage, page.PageID), len(page.Grants) > 0, func() []byte { return records.EncodePage(page) })
		n++
	}
	return n
}
