package worker

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/model"
)

// The tokens of at least so many tasks are kept after their grants have gone, in case a page comes back.
const tokensKept = 4096

// tasks is all the attempts that a worker has. Unlike replicas, they may outlast its incarnation.
type tasks struct {
	*runner
	book[*task]
	peers       *peerReader
	incarnation model.Incarnation // the latest
	lease       *lease.Lease
	// earlier are the incarnations that this process was, and stale the pages that the leader has yet to take from them.
	earlier map[model.Incarnation]bool
	stale   map[int]bool
	// byID has more than one attempt at a task only while an earlier one is on its way out.
	byID    map[model.TaskID][]*task
	closing bool
	// lastTokens are of forgotten attempts. When the first map is full it replaces the second.
	lastTokens [2]map[model.TaskID]model.Token
	// holdings is where each report is put together.
	holdings []model.TaskHolding
}

func newTasks(r *runner, peers *peerReader) *tasks {
	return &tasks{
		runner: r, book: newBook[*task](r.unreported), peers: peers, earlier: map[model.Incarnation]bool{},
		byID: map[model.TaskID][]*task{}, lastTokens: [2]map[model.TaskID]model.Token{{}, {}},
	}
}

// apply takes in the pages of one revision, whole. A deleted one has no token and no grants.
func (ts *tasks) apply(pages []model.TaskPage) {
	ts.mu.Lock()
	defer ts.unlock()
	ts.applied++
	if len(ts.lastTokens[0]) >= tokensKept {
		ts.lastTokens = [2]map[model.TaskID]model.Token{{}, ts.lastTokens[0]}
	}
	var changed, unlisted []*task
	for _, stored := range pages {
		if !ts.heeds(stored) {
			continue
		}
		pg, former := ts.turnTo(stored.Number, stored.Token, len(stored.Grants))
		unlisted = append(unlisted, slices.DeleteFunc(former, func(t *task) bool { return t.forgotten || t.page != pg })...)
		for i := range stored.Grants {
			changed = ts.list(&stored.Grants[i], pg, changed)
		}
	}
	for _, t := range unlisted {
		if t.applied != ts.applied {
			t.vanished = true
			t.disown()
			ts.place(t, &t.page, t.page)
			changed = append(changed, t)
		}
	}
	for _, t := range changed {
		t.reconcile()
	}
	ts.emptied.Ring()
}

// heeds reports whether a page was deleted or is this incarnation's, and notes whether it is stale.
func (ts *tasks) heeds(stored model.TaskPage) bool {
	if ts.earlier[stored.Incarnation] {
		ts.stale[stored.Number] = true
	} else {
		delete(ts.stale, stored.Number)
	}
	return stored.Incarnation == 0 || stored.Incarnation == ts.incarnation
}

// list puts a grant's task on a page, and appends the tasks that have something to act on.
func (ts *tasks) list(g *model.TaskGrant, pg *page[*task], changed []*task) []*task {
	id := g.ID()
	attempts := ts.byID[id]
	var t *task
	if at := slices.IndexFunc(attempts, func(t *task) bool { return t.grant.Token == g.Token }); at >= 0 {
		t = attempts[at]
	} else {
		t = &task{tasks: ts, grant: *g, foreign: g.Adrift != 0 && !ts.earlier[g.From]}
		t.spent = g.Token <= max(ts.lastTokens[0][id], ts.lastTokens[1][id])
		for _, other := range attempts {
			if other.grant.Token > g.Token {
				t.spent = true
			} else if !other.runs() || other.running.stopping == nil {
				other.disown()
				changed = append(changed, other)
			}
		}
		ts.byID[id] = append(attempts, t)
	}
	if t.applied == ts.applied {
		return changed // it is listed twice
	}
	if t.page != pg || t.vanished || t.grant.Withdrawn != g.Withdrawn || t.grant.Adrift != g.Adrift {
		changed = append(changed, t)
	}
	t.applied, t.vanished = ts.applied, false
	t.grant.Withdrawn, t.grant.Why, t.grant.StopTimeout, t.grant.Adrift = g.Withdrawn, g.Why, g.StopTimeout, g.Adrift
	ts.place(t, &t.page, pg)
	return changed
}

func (ts *tasks) forget(t *task) {
	id := t.grant.ID()
	t.forgotten = true
	ts.lastTokens[0][id] = max(ts.lastTokens[0][id], t.grant.Token)
	if others := slices.DeleteFunc(ts.byID[id], func(other *task) bool { return other == t }); len(others) > 0 {
		ts.byID[id] = others
	} else {
		delete(ts.byID, id)
	}
	if t.page != nil {
		ts.touch(t.page)
	}
	ts.emptied.Ring()
}

// takeReports visits the reports that have changed, or all of them. One whose page is gone has seen nothing.
// A report's holdings last only for the visit.
func (ts *tasks) takeReports(all bool, visit func(model.TaskReport)) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.takeDirty(all, func(pg *page[*task]) {
		ts.holdings = ts.holdings[:0]
		for _, t := range pg.members {
			if !t.forgotten && t.page == pg && t.reported != "" {
				h := model.TaskHolding{GroupID: t.grant.GroupID, Index: t.grant.Index, Token: t.grant.Token, State: t.reported, Stuck: t.stuck}
				if h.State == model.Failed {
					h.Error = t.failure
				}
				ts.holdings = append(ts.holdings, h)
			}
		}
		visit(model.TaskReport{PageID: model.PageID{Worker: ts.worker, Number: pg.number}, Seen: pg.seen, Holdings: ts.holdings})
	})
}

// carryOver takes the tasks off the pages of the last incarnation, and keeps what the leader may yet ask the next about.
func (ts *tasks) carryOver(next model.Incarnation, l *lease.Lease) {
	ts.changeAll(func() {
		if ts.incarnation != 0 {
			ts.earlier[ts.incarnation] = true
		}
		delete(ts.earlier, next) // it may have had that number in another etcd
		ts.incarnation, ts.lease, ts.book, ts.stale = next, l, newBook[*task](ts.unreported), map[int]bool{}
		for _, t := range ts.all() {
			if t.page != nil {
				t.carried = time.Now()
			}
			unclaimed := t.page == nil && time.Since(t.carried) > time.Duration(t.grant.Grace)
			t.page, t.applied, t.spent = nil, 0, true
			if !t.runs() && (t.foreign || unclaimed) {
				ts.forget(t)
			}
		}
	})
}

func (ts *tasks) all() (all []*task) {
	for _, attempts := range ts.byID {
		all = append(all, attempts...)
	}
	return all
}

// changeAll runs an update under the lock, and then lets every task act on it.
func (ts *tasks) changeAll(update func()) {
	ts.mu.Lock()
	defer ts.unlock()
	update()
	for _, t := range ts.all() {
		t.reconcile()
	}
}

// close stops every task for good.
func (ts *tasks) close() { ts.changeAll(func() { ts.closing = true }) }

// settled reports whether no handler runs, and the leader has recorded how each ended.
func (ts *tasks) settled() bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if len(ts.stale) > 0 || len(ts.earlier) > 0 && ts.applied == 0 {
		return false // it has yet to be asked about what it had
	}
	for _, attempts := range ts.byID {
		if slices.ContainsFunc(attempts, func(t *task) bool { return t.runs() || t.page != nil && !t.foreign }) {
			return false
		}
	}
	return true
}

func (ts *tasks) running() (count int) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, attempts := range ts.byID {
		if slices.ContainsFunc(attempts, (*task).runs) {
			count++
		}
	}
	return count
}

// left counts the handlers that must return before the worker exits or joins again, and names one.
func (ts *tasks) left() (count int, example string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for id, attempts := range ts.byID {
		if slices.ContainsFunc(attempts, func(t *task) bool { return t.runs() && (ts.closing || !t.running.Held()) }) {
			if count++; count == 1 {
				example = "task " + id.String()
			}
		}
	}
	return count, example
}
