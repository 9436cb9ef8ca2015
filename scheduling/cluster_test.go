package scheduling_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A cluster drives the real planner against model workers, in simulated time.
// Every change of what a worker runs is checked against promises 1 and 2.
type cluster struct {
	t       *testing.T
	random  *rand.Rand
	now     time.Time
	planner *scheduling.Planner
	result  scheduling.Result

	// What etcd would hold.
	revision   model.Incarnation
	sets       map[string]storedSet
	pages      map[model.PageID]model.Page
	reports    map[model.PageID]model.Report
	token      model.Token
	known      map[string]model.KnownWorker
	routes     map[model.RoutePageID][]model.Route
	statuses   map[string]model.SetStatus
	accepted   map[string]storedSet
	recovering bool
	directives map[string]func(*scheduling.Planner) // by what each is about

	jobStore
	reservationStore

	taskHistory
	workers      map[string]*modelWorker
	followsRoles func() bool
	primaryToken map[model.PartitionID]model.Token
	sized        bool // sets ask for memory
	starts       int
	writes       int
	written      int // pages, in the last cycle
}

type storedSet struct {
	spec        model.PartitionSet
	incarnation model.Incarnation
}

func newCluster(t *testing.T, seed uint64) *cluster {
	t.Helper()
	return &cluster{
		t: t, random: rand.New(rand.NewPCG(seed, 2)), now: time.Unix(1e9, 0), planner: scheduling.New(),
		sets: map[string]storedSet{}, pages: map[model.PageID]model.Page{}, reports: map[model.PageID]model.Report{},
		workers: map[string]*modelWorker{}, primaryToken: map[model.PartitionID]model.Token{},
		known: map[string]model.KnownWorker{}, routes: map[model.RoutePageID][]model.Route{}, statuses: map[string]model.SetStatus{},
		accepted: map[string]storedSet{}, directives: map[string]func(*scheduling.Planner){}, followsRoles: func() bool { return true },
		reservationStore: newReservationStore(), jobStore: newJobStore(), taskHistory: taskHistory{lastToken: map[model.TaskID]model.Token{}, succeeded: map[ranTask]bool{}},
	}
}

func (c *cluster) join(names ...string) {
	for _, name := range names {
		c.joinAs(model.Worker{Name: name})
	}
}

func (c *cluster) joinAs(spec model.Worker) *modelWorker {
	c.revision++
	spec.Address = fmt.Sprint(spec.Name, ":", c.revision)
	w := &modelWorker{
		spec: spec, incarnation: c.revision, followsRoles: c.followsRoles(),
		pages: map[int]model.Page{}, running: map[model.PartitionID]*modelReplica{},
	}
	c.workers[spec.Name] = w
	c.planner.PutWorker(w.spec, w.incarnation)
	return w
}

func (c *cluster) leave(name string) { c.exit(name, false) }

func (c *cluster) exit(name string, restarting bool) {
	w := c.workers[name]
	w.spec.Leaving, w.spec.Restarting = true, restarting
	c.planner.PutWorker(w.spec, w.incarnation)
}

// direct gives the planner, and every later one, an operator's word.
func (c *cluster) direct(about string, directive func(*scheduling.Planner)) {
	c.directives[about] = directive
	directive(c.planner)
}

func (c *cluster) restrict(name string, restriction model.Restriction) {
	c.direct("restrict "+name, func(p *scheduling.Planner) { p.Restrict(name, restriction) })
}

func (c *cluster) evict(name string, eviction model.Eviction) {
	c.direct("evict "+name, func(p *scheduling.Planner) { p.Evict(name, eviction) })
}

func (c *cluster) pause(paused bool) {
	c.direct("pause", func(p *scheduling.Planner) { p.Pause(paused) })
}

func (c *cluster) pin(id model.PartitionID, worker string) {
	c.direct(fmt.Sprint("pin ", id), func(p *scheduling.Planner) { p.Pin(id, worker) })
}

func (c *cluster) addPartition(set string, spec model.Partition) {
	c.direct("add "+set+spec.Name, func(p *scheduling.Planner) { p.PutPartition(set, spec) })
}

func (c *cluster) removePartition(id model.PartitionID) {
	delete(c.directives, "add "+id.Set+id.Partition)
	c.planner.RemovePartition(id)
}

func (c *cluster) kill(name string) {
	w := c.cutOff(name)
	c.attempts = slices.DeleteFunc(c.attempts, func(a *attempt) bool { return a.on == w })
}

func (c *cluster) apply(spec model.PartitionSet) {
	c.revision++
	c.sets[spec.Name] = storedSet{spec, cmp.Or(c.sets[spec.Name].incarnation, c.revision)}
	c.planner.PutSet(spec, c.sets[spec.Name].incarnation)
}

func (c *cluster) deleteSet(name string) {
	delete(c.sets, name)
	c.planner.RemoveSet(name)
}

// cycle runs the planner as the leader does, and stores the pages that land.
func (c *cluster) cycle(lands func() bool) {
	c.written = 0
	promotions, urgent, err := c.planner.Failover(c.now)
	if require.NoError(c.t, err); urgent {
		c.store(promotions, always) // the leader goes on only if they land
	}
	c.result, err = c.planner.Cycle(c.now)
	require.NoError(c.t, err)
	require.Empty(c.t, c.result.Jobs.Refused)
	maps.Copy(c.accepted, c.sets)
	for name, known := range c.result.Known {
		if delete(c.known, name); known != nil {
			c.known[name] = *known
		}
	}
	if !c.storeReservations(lands) || !c.storeJobs(c.result.Jobs, lands, func() bool { return c.store(c.result.Grants, lands) }) {
		return
	}
	for page := range c.result.Routes {
		delete(c.routes, page.RoutePageID)
		for _, route := range page.Routes {
			route.Standbys = slices.Clone(route.Standbys)
			c.routes[page.RoutePageID] = append(c.routes[page.RoutePageID], route)
		}
	}
	for name, status := range c.result.Statuses {
		if delete(c.statuses, name); status != nil {
			c.statuses[name] = *status
		}
	}
	c.recovering = c.planner.Recovering()
}

func (c *cluster) store(grants scheduling.Grants, lands func() bool) (whole bool) {
	latest := map[model.PageID]model.Page{}
	for page := range grants.Pages {
		page.Grants = slices.Clone(page.Grants)
		latest[page.PageID] = page
	}
	whole = true
	for _, id := range sortedPages(latest) {
		if !lands() {
			whole = false
			continue
		}
		c.token, c.pages[id] = grants.Token, latest[id]
		c.writes, c.written = c.writes+1, c.written+1
		if len(latest[id].Grants) == 0 {
			delete(c.pages, id)
		}
	}
	return whole
}

func always() bool { return true }

func sortedPages[V model.Page | model.Report](pages map[model.PageID]V) []model.PageID {
	return slices.SortedFunc(maps.Keys(pages), func(x, y model.PageID) int {
		return cmp.Or(cmp.Compare(x.Worker, y.Worker), cmp.Compare(x.Number, y.Number))
	})
}

// failOver starts a new leader, which knows only what is stored.
func (c *cluster) failOver() {
	stale := c.takeOver()
	// Its first cycle deletes the results that it does not write again.
	clear(c.known)
	for _, id := range stale {
		delete(c.pages, id)
	}
	c.cycle(always)
}

// inspect reads the cluster as coordctl does.
func (c *cluster) inspect(look func(*scheduling.Planner)) {
	leader, store := c.planner, c.jobStore
	c.takeOver()
	look(c.planner)
	c.planner, c.jobStore = leader, store
}

func (c *cluster) takeOver() (stale []model.PageID) {
	c.planner = scheduling.New()
	c.planner.RaiseToken(c.token)
	for _, name := range slices.Sorted(maps.Keys(c.sets)) {
		c.planner.PutSet(c.sets[name].spec, c.sets[name].incarnation)
	}
	for _, id := range sortedKeys(c.jobs) {
		c.planner.PutJob(new(c.jobs[id].spec), c.jobs[id].created)
	}
	for _, about := range slices.Sorted(maps.Keys(c.directives)) {
		c.directives[about](c.planner)
	}
	for _, name := range c.workerNames() {
		c.planner.PutWorker(c.workers[name].spec, c.workers[name].incarnation)
	}
	takeover := c.planner.TakeOver()
	c.takeOverReservations(takeover)
	for _, stored := range c.accepted {
		takeover.Accepted(stored.spec, stored.incarnation)
	}
	for _, known := range c.known {
		takeover.Worker(known)
	}
	for _, id := range sortedPages(c.pages) {
		if !takeover.Page(c.pages[id]) {
			stale = append(stale, id)
		}
	}
	for _, id := range sortedPages(c.reports) {
		c.planner.Observe(c.reports[id])
	}
	for _, id := range slices.SortedFunc(maps.Keys(c.routes), func(x, y model.RoutePageID) int { return x.Number - y.Number }) {
		if !takeover.Routes(model.RoutePage{RoutePageID: id, Routes: c.routes[id]}) {
			delete(c.routes, id)
		}
	}
	for name, status := range c.statuses {
		takeover.Status(name, status)
	}
	c.takeOverJobs(takeover)
	takeover.Resume(c.recovering)
	return stale
}

func (c *cluster) workerNames() []string { return slices.Sorted(maps.Keys(c.workers)) }

// round gives the leader and every worker one turn.
func (c *cluster) round() {
	c.now = c.now.Add(100 * time.Millisecond)
	c.answerSearch()
	c.cycle(always)
	for _, name := range c.workerNames() {
		c.work(c.workers[name], always)
	}
}

// settle runs until the planner says that it has settled, calling each observer after every round.
func (c *cluster) settle(observers ...func()) {
	for range 300 {
		c.round()
		for _, observe := range observers {
			observe()
		}
		if c.result.Settled {
			c.now = c.now.Add(time.Minute)
			return
		}
	}
	require.FailNow(c.t, "never settled", "%+v %+v", c.statuses, c.jobStatuses)
}

// running lists what the workers run, as a plan would.
func (c *cluster) running() []model.Assignment {
	assignments := []model.Assignment{}
	for _, name := range c.workerNames() {
		for _, id := range c.workers[name].ids() {
			r := c.workers[name].running[id]
			assignments = append(assignments, model.Assignment{Worker: name, Set: r.Set, Partition: r.Partition, Replica: r.Replica, Role: r.Role})
		}
	}
	return assignments
}

func (c *cluster) readyReplicas() map[model.PartitionID]int {
	ready := map[model.PartitionID]int{}
	for _, w := range c.workers {
		for id, r := range w.running {
			if r.State == model.Ready {
				ready[id]++
			}
		}
	}
	return ready
}

func set(name string, partitions, replicas int) model.PartitionSet {
	return model.PartitionSet{Name: name, Partitions: model.Partitions{Count: partitions}, Replicas: replicas}
}

func names(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}

// loads counts the assignments that match on each worker that has any, from least to most.
func loads(assignments []model.Assignment, matches func(model.Assignment) bool) []int {
	held := map[string]int{}
	for _, a := range assignments {
		if matches(a) {
			held[a.Worker]++
		}
	}
	return slices.Sorted(maps.Values(held))
}

func anyReplica(model.Assignment) bool  { return true }
func isPrimary(a model.Assignment) bool { return a.Role == model.Primary }
