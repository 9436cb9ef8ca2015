package scheduling_test

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

type modelWorker struct {
	spec         model.Worker
	incarnation  model.Incarnation
	followsRoles bool
	// behave, if set, has the last word on how a replica is doing.
	behave    func(*modelReplica)
	pages     map[int]model.Page
	taskPages []model.TaskPage
	running   map[model.PartitionID]*modelReplica
}

type modelReplica struct {
	model.Holding
	page   int
	params model.Params
}

func (w *modelWorker) ids() []model.PartitionID {
	return slices.SortedFunc(maps.Keys(w.running), func(x, y model.PartitionID) int {
		return cmp.Or(cmp.Compare(x.Set, y.Set), cmp.Compare(x.Partition, y.Partition))
	})
}

// work lets a worker read its pages, act on each replica and report, as far as it happens to get.
func (c *cluster) work(w *modelWorker, happens func() bool) {
	if happens() {
		clear(w.pages)
		for id, page := range c.pages {
			if id.Worker == w.spec.Name && page.Incarnation == w.incarnation {
				w.pages[id.Number] = page
			}
		}
	}
	granted := map[model.PartitionID]model.Grant{}
	for number, page := range w.pages {
		for _, g := range page.Grants {
			_, twice := granted[g.ID()]
			require.False(c.t, twice, "a grant is on two pages")
			granted[g.ID()] = g
			if w.running[g.ID()] == nil && g.Withdrawn == 0 {
				w.running[g.ID()] = &modelReplica{page: number}
			}
		}
	}
	for _, id := range w.ids() {
		g, r := granted[id], w.running[id]
		switch {
		case r.Token != 0 && !happens():
		case g.Token == 0 || g.Withdrawn != 0:
			delete(w.running, id)
		case r.Token != g.Token:
			c.adopt(w, r, g)
		case r.State != model.Lost:
			r.State, r.Error, r.Failures = model.Ready, "", 0
		}
		if w.behave != nil {
			w.behave(r)
		}
	}
	if happens() {
		c.report(w)
	}
	if len(c.taskPages)+len(c.attempts) > 0 {
		c.workOnTasks(w, happens)
	}
}

func (c *cluster) adopt(w *modelWorker, r *modelReplica, g model.Grant) {
	if r.Token == 0 {
		c.starts++
		c.requireRoom(w, g)
	}
	if r.params != g.Params {
		r.params, r.State = g.Params, model.Starting
	}
	if !w.followsRoles || r.Replica != g.Replica || r.State != model.Ready {
		r.State = model.Starting
	}
	r.Terms, r.Partition, r.FollowsRoles = g.Terms, g.Partition, w.followsRoles
	if g.Role != model.Primary {
		return
	}
	require.Greater(c.t, g.Token, c.primaryToken[g.ID()], "tokens rise")
	c.primaryToken[g.ID()] = g.Token
	for _, other := range c.workers {
		if held := other.running[g.ID()]; other != w && held != nil && held.State != model.Lost {
			require.NotEqual(c.t, model.Primary, held.Role, "two primaries of %v", g.ID())
		}
	}
}

// requireRoom holds a start to promise 6. Sets here ask for the same resources for life.
func (c *cluster) requireRoom(w *modelWorker, g model.Grant) {
	if w.spec.Capacity == nil && w.spec.MaxReplicas == nil {
		return
	}
	memory, started := c.memoryOfTasks(w), 0
	for id, r := range w.running {
		if r.Token != 0 || id == g.ID() {
			started, memory = started+1, memory+c.accepted[id.Set].spec.Resources["memory"]
		}
	}
	require.LessOrEqual(c.t, memory, w.spec.Capacity["memory"], "%s is over capacity", w.spec.Name)
	if most := w.spec.MaxReplicas; most != nil {
		require.LessOrEqual(c.t, started, *most, "%s is over maxReplicas", w.spec.Name)
	}
}

func (c *cluster) report(w *modelWorker) {
	holdings := map[int][]model.Holding{}
	for _, r := range w.running {
		holdings[r.page] = append(holdings[r.page], r.Holding)
	}
	for _, number := range slices.Sorted(maps.Keys(w.pages)) {
		report := model.Report{PageID: w.pages[number].PageID, Incarnation: w.incarnation, Seen: w.pages[number].Token, Holdings: holdings[number]}
		c.reports[report.PageID] = report
		c.planner.Observe(report)
	}
}
