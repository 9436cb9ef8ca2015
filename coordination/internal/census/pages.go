package census

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A Replica is a grant, with what its worker last said of it.
type Replica struct {
	Partition *Partition
	Worker    *Worker

	*Note
	Token  model.Token
	State  model.State
	Number int32
	// Parked is a place that is kept for a worker to come back to, and Arriving is the target of a move until it is ready.
	Primary, Parked, Arriving bool
}

// A Note is what is unusual about a replica or a task.
type Note struct {
	MovingTo, Error string
	Stuck           bool
}

// noted saves a million plain replicas the room for a Note each.
func noted(n Note) *Note {
	if n == (Note{}) {
		return plain
	}
	return new(n)
}

var plain = &Note{}

// Troubled reports whether the handler is failing or stuck.
func (n *Note) Troubled() bool { return n.Error != "" || n.Stuck }

// A Task is one attempt, with what its worker last said of it.
type Task struct {
	model.TaskGrant
	*Note
	Worker *Worker
	State  model.State
}

// readPages takes a page that is damaged for an empty one. The leader writes it again.
func (c *Census) readPages(s *stale) {
	for id := range s.pages {
		if w := c.Workers.Get(id.Worker); w != nil {
			c.readReplicas(w, id)
			s.workers[w.Name] = true
		}
	}
	for id := range s.taskPages {
		if w := c.Workers.Get(id.Worker); w != nil {
			c.readTasks(w, id)
			s.workers[w.Name] = true
		}
	}
	for name := range s.workers {
		if w := c.Workers.Get(name); w != nil {
			w.count()
		}
	}
	c.tidySets()
}

func decode[T any](c *Census, kind records.Kind, id model.PageID, decode func(records.Key, []byte) (T, error)) (page T) {
	if stored := c.all.Get(c.keys.Page(kind, id)); stored.Exists() {
		page, _ = decode(records.Key{Kind: kind, Name: id.Worker, Page: id.Number}, stored.Value)
	}
	return page
}

func (c *Census) readReplicas(w *Worker, id model.PageID) {
	w.dropPage(id.Number)
	page, report := decode(c, records.GrantPage, id, records.DecodePage), decode(c, records.ReportPage, id, records.DecodeReport)
	holdings := make(map[model.PartitionID]*model.Holding, len(report.Holdings))
	for i := 0; i < len(report.Holdings) && report.Incarnation == page.Incarnation; i++ {
		holdings[report.Holdings[i].ID()] = &report.Holdings[i]
	}
	replicas := make([]Replica, 0, len(page.Grants))
	for _, g := range page.Grants {
		if page.Incarnation != w.incarnation && !g.Parked {
			continue
		}
		held := handoff.Copy{Grant: handoff.Grant{Token: g.Token, Withdrawn: g.Withdrawn, Parked: g.Parked}, Voluntary: g.Voluntary}
		held.Observe(holdings[g.ID()], report.Seen)
		replicas = append(replicas, Replica{
			Partition: c.set(g.Set).partition(g.Partition), Worker: w, Note: noted(Note{g.MovingTo, held.Error, held.Stuck}),
			Token: g.Token, State: held.State(), Number: int32(g.Replica), Primary: g.Role == model.Primary,
			Parked: held.OnlyKeepsPlace() || page.Incarnation != w.incarnation, Arriving: g.Voluntary == model.Move && held.OnErrand(),
		})
		r := &replicas[len(replicas)-1]
		r.Partition.held = append(r.Partition.held, r)
		r.Partition.touch()
	}
	if len(replicas) > 0 {
		w.replicas[id.Number] = replicas
	}
}

func (w *Worker) dropPage(number int) {
	for i := range w.replicas[number] {
		r := &w.replicas[number][i]
		r.Partition.held = slices.DeleteFunc(r.Partition.held, func(other *Replica) bool { return other == r })
		r.Partition.touch()
	}
	delete(w.replicas, number)
}

func (c *Census) readTasks(w *Worker, id model.PageID) {
	delete(w.tasks, id.Number)
	page, report := decode(c, records.TaskPage, id, records.DecodeTaskPage), decode(c, records.TaskReport, id, records.DecodeTaskReport)
	if page.Incarnation != w.incarnation {
		return
	}
	holdings := make(map[model.TaskID]model.TaskHolding, len(report.Holdings))
	for _, h := range report.Holdings {
		holdings[h.ID()] = h
	}
	for _, g := range page.Grants {
		h := holdings[g.ID()]
		if h.Token != g.Token {
			h = model.TaskHolding{}
		}
		task := Task{TaskGrant: g, Worker: w, State: cmp.Or(h.State, model.Starting), Note: noted(Note{Error: h.Error, Stuck: h.Stuck})}
		if g.Withdrawn != 0 {
			task.State = model.Stopping
		}
		w.tasks[id.Number] = append(w.tasks[id.Number], task)
	}
}
