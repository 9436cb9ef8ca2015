package jobs

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A Takeover gives a book the results of an earlier leader, once jobs and live workers have been put.
// Its methods are called in the order in which they are listed, and then reports are observed.
type Takeover struct {
	book *Book
	// begun has the run that each stored status is of. The tasks of earlier ones have ended.
	begun          map[model.JobID]model.Incarnation
	former         map[model.JobID]*model.Job
	damaged, gangs []*job
	covered        []coveredBlock
}

type coveredBlock struct {
	*block
	stored []model.Covered
}

// TakeOver begins a Takeover.
func (b *Book) TakeOver() *Takeover {
	return &Takeover{book: b, begun: map[model.JobID]model.Incarnation{}, former: map[model.JobID]*model.Job{}}
}

// Holds reports whether a job has been found to have tasks.
func (t *Takeover) Holds(id model.JobID) bool {
	return t.book.jobs[id] != nil && t.book.jobs[id].held > 0
}

// Deleted takes in the last spec of a job that has been, since its rules bind until its tasks have stopped.
func (t *Takeover) Deleted(spec *model.Job) { t.former[spec.ID()] = spec }

// Status takes in a job's.
func (t *Takeover) Status(id model.JobID, status model.JobStatus) {
	t.begun[id] = status.Run
	j := t.book.jobs[id]
	if j == nil {
		return
	}
	if t.book.strand(j, status.Stranded); j.status.Run != status.Run {
		j.previous = status.Draw
		return
	}
	if j.status = status; status.State.Ended() {
		t.book.close(j)
		return
	}
	if status.Loss != nil && status.Loss.Comebacks > 0 {
		t.book.grudging[j] = true
	}
	if status.Claim != nil || status.Promised > 0 {
		t.book.resuming = append(t.book.resuming, j)
	}
	if j.spec.Gang {
		t.gangs = append(t.gangs, j)
	}
	if status.Cause != "" {
		j.why = status.Reason
	}
	for _, stored := range status.Groups {
		if g := j.byName[stored.Name]; g != nil && stored.Locality != nil {
			g.since = stored.Locality.Since
		}
	}
}

// Shortfalls takes in a queue's.
func (t *Takeover) Shortfalls(queue string, stored []model.Shortfall) {
	t.book.cluster.Queues.Resume(queue, stored)
}

// Damaged says that a job's status cannot be read.
func (t *Takeover) Damaged(id model.JobID) {
	if j := t.book.jobs[id]; j != nil {
		t.damaged = append(t.damaged, j)
	}
}

// block finds the block that a record is of, unless that is of another run.
func (t *Takeover) block(id model.BlockID, run model.Incarnation) *block {
	j := t.book.jobs[id.JobID]
	if j == nil || j.placed == nil || j.status.Run != run || id.Number > model.MaxTasksPerJob/model.BlockSize {
		return nil
	}
	return j.group(id.Group).block(id.Number * model.BlockSize)
}

// Progress takes in a block's. It reports false if that is to be deleted.
func (t *Takeover) Progress(id model.BlockID, stored model.Progress) bool {
	k := t.block(id, stored.Run)
	if k == nil {
		return false
	}
	g, first := k.group, id.Number*model.BlockSize
	for _, stretch := range stored.Succeeded {
		for i := max(stretch[0], first); i <= min(stretch[1], first+model.BlockSize-1); i++ {
			g.entry(i).succeeded = true
		}
	}
	for _, s := range stored.Setbacks {
		if s.Index >= first && s.Index < first+model.BlockSize && !g.entry(s.Index).succeeded {
			g.entries[s.Index].setback = &s
		}
	}
	if len(stored.Covered) > 0 {
		t.covered = append(t.covered, coveredBlock{k, stored.Covered})
	}
	k.add(stored.Draws)
	k.attempts, k.hasProgress = stored.Attempts, true
	g.tally.attempts += stored.Attempts
	return true
}

// Peers takes in a block's. It reports false if they are to be deleted.
func (t *Takeover) Peers(id model.BlockID, stored model.Peers) bool {
	k := t.block(id, stored.Run)
	if k != nil {
		k.addresses, k.hasPeers = stored.Addresses, true
	}
	return k != nil
}

// Page takes in one page of grants. A grant whose Attempt is 0 gives only its task and token,
// and perhaps its slot and devices. The rest is taken from the job.
func (t *Takeover) Page(stored model.TaskPage) {
	b := t.book
	h := b.host(stored.Worker)
	if h.gone {
		h.registered.Labels, h.incarnation = stored.Labels, max(h.incarnation, stored.Incarnation)
		b.Refresh(stored.Worker)
	}
	pg := h.grants.Page(stored.Number)
	if len(stored.Grants) == 0 {
		b.dirtyPages.Add(pg)
	}
	for _, grant := range stored.Grants {
		if grant.Attempt == 0 {
			t.infer(&grant, h)
			b.dirtyPages.Add(pg)
		}
		restored := t.restore(grant, pg)
		switch {
		case restored == nil:
			b.dirtyPages.Add(pg)
			continue
		case restored.Adrift > 0:
			b.castOff = append(b.castOff, restored)
		}
		if !b.HasWorker(stored.Worker, stored.Incarnation) {
			b.orphan(restored, stored.Incarnation)
		}
	}
}

func (t *Takeover) infer(grant *model.TaskGrant, h *host) {
	if j := t.book.jobs[grant.JobID]; j != nil {
		grant.Run = j.status.Run
	}
	grant.Attempt = 1
	if g := t.book.findGroup(grant.GroupID); g != nil && g.spec != nil {
		if grant.Work, grant.Attempt = g.workFor(), g.entry(grant.Index).attempts()+1; grant.Devices == nil {
			grant.Devices = h.pickDevices(g.spec.Resources)
		}
	}
}

// restore returns nil if the attempt is known to have ended, since that is recorded before its page is written.
func (t *Takeover) restore(grant model.TaskGrant, pg *page) *task {
	b := t.book
	if grant.Run < t.begun[grant.JobID] {
		return nil
	}
	j := b.job(grant.JobID)
	if j.status.Run != grant.Run && j.held == 0 {
		next, rules := j.next, t.former[j.id]
		if j.spec != nil {
			next, rules = &submitted{j.spec, j.status.Run}, &j.spec.Job
		}
		if b.begin(j, submitted{run: grant.Run}); rules != nil {
			j.placed = b.cluster.PutJob(rules)
			b.checker.PutJob(rules)
		}
		j.next = next
		b.countOpen(j, next != nil)
	}
	if j.placed == nil {
		return nil
	}
	g := j.group(grant.Group)
	if e := g.entry(grant.Index); e.succeeded || e.attempts() >= grant.Attempt || e.task != nil {
		j.status.Repairing = j.status.Repairing || grant.Gang && !e.succeeded
		return nil
	}
	restored := &task{TaskGrant: grant, group: g, seat: g.placed.Hold(pg.Owner.id, grant.Slot, grant.Resources)}
	restored.Slot = int(restored.seat.Slot)
	b.account(pg.Owner, restored, +1)
	if b.install(restored, pg); restored.Withdrawn != 0 {
		b.leaving[restored] = true
	}
	b.checker.Hold(j.id, restored.judgedOn(pg.Owner))
	return restored
}

// Resume ends the takeover. A job whose status is lost, and that shows no sign of being under way, may have ended, and so is not run.
func (t *Takeover) Resume() {
	t.book.events = events{} // what it has been told is not new
	for _, k := range t.covered {
		t.recallCovers(k)
	}
	for _, j := range t.gangs {
		found := j.held
		for _, g := range j.groups {
			found += g.tally.attempts
		}
		if found < j.status.Attempts { // its pages were only half written
			j.status.Repairing, j.status.Torn = true, true
		}
	}
	for _, j := range t.damaged {
		if j.held == 0 && !slices.ContainsFunc(j.groups, func(g *group) bool { return len(g.blocks) > 0 }) {
			j.status.Outcome, j.status.Reason = model.JobFailed, "its stored status was damaged, so it may have run already; see 'coordctl rerun'"
		}
	}
}

func (t *Takeover) recallCovers(k coveredBlock) {
	g := k.group
	for _, covered := range k.stored {
		for _, index := range covered.Indexes {
			if index < len(g.entries) && g.entries[index].task != nil {
				t.book.recall(g.entries[index].task, covered.Cover)
			}
		}
	}
	t.book.touchBlock(k.block) // some may have lapsed
}
