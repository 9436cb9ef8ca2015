package scheduling

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

// So many findings of each kind are listed.
const findingsShown = 10

var findingOrder = []model.FindingKind{model.FindingStuck, model.FindingFailing, model.FindingUnplaced, model.FindingWaiting, model.FindingMoving}

// Explain says what a set's partitions wait for. It runs a cycle to find out, so it is for a planner
// that has just taken over, and whose results are not written.
func (p *Planner) Explain(name string, now time.Time) (model.Explanation, error) {
	explanation := model.Explanation{Name: name, Findings: []model.Finding{}}
	s := p.sets[name]
	result, err := p.Cycle(now)
	if err != nil || s == nil || result.Statuses[name] == nil {
		return explanation, err
	}
	explanation.Status, explanation.Census = *result.Statuses[name], p.Census(name, now)
	var found findings
	add := found.add
	for _, shun := range s.shuns {
		add(model.Finding{Kind: model.FindingFailing, Worker: shun.Worker, Reason: whyShunned(shun)})
	}
	noPlace := p.noPlace(s)
	for _, part := range s.inOrder() {
		p.explain(part, noPlace, add)
	}
	explanation.Findings, explanation.More = found.sorted(), found.more
	return explanation, nil
}

func (p *Planner) noPlace(s *set) string {
	if s.target == nil || s.target.Unplaced() == 0 {
		return ""
	}
	return p.whyNoPlace(s)
}

// ExplainJob is Explain for a job. It runs no search, and so gives the last verdict of the leader's.
func (p *Planner) ExplainJob(id model.JobID, now time.Time) (model.JobExplanation, error) {
	if err := p.tryJobs(now); err != nil {
		return model.JobExplanation{}, err
	}
	var found findings
	status := p.jobs.Explain(id, found.add)
	return model.JobExplanation{
		Name: id.Name, User: id.User, Status: status, Standing: p.jobs.Standing(id), Censuses: p.jobs.Censuses(id), Findings: found.sorted(), More: found.more,
	}, nil
}

// ExplainTask is ExplainJob for one task. It reports false if the job is not open, or has no such task.
func (p *Planner) ExplainTask(id model.TaskID, now time.Time) (e model.TaskExplanation, found bool, err error) {
	p.jobs.Advance(now)
	if e, found = p.jobs.ExplainTask(id); !found {
		return e, false, nil
	}
	if e.Placement == nil && !e.Succeeded && len(e.Findings) == 0 {
		if err := p.tryJobs(now); err != nil {
			return e, true, err
		}
		e.Findings = append(e.Findings, p.jobs.WhyIdle(id))
	} else {
		p.setAside(true)
	}
	e.Census = p.jobs.Census(id.GroupID)
	return e, true, nil
}

// tryJobs gives each its turn. Jobs wait for a moment behind one that is being searched for.
func (p *Planner) tryJobs(now time.Time) error {
	for _, at := range []time.Time{now.Add(-time.Second), now} {
		if _, err := p.Cycle(at); err != nil {
			return err
		}
	}
	return nil
}

type findings struct {
	byKind map[model.FindingKind][]model.Finding
	more   int
}

func (fs *findings) add(f model.Finding) {
	if fs.byKind == nil {
		fs.byKind = map[model.FindingKind][]model.Finding{}
	}
	if len(fs.byKind[f.Kind]) < findingsShown {
		fs.byKind[f.Kind] = append(fs.byKind[f.Kind], f)
	} else {
		fs.more++
	}
}

func (fs *findings) sorted() []model.Finding {
	sorted := []model.Finding{}
	for _, kind := range findingOrder {
		sorted = append(sorted, fs.byKind[kind]...)
	}
	return sorted
}

func (p *Planner) explain(part *partition, noPlace string, add func(model.Finding)) {
	if part.busyAt > 0 {
		if kind, worker, why := p.whyBusy(part); why != "" {
			add(model.Finding{Kind: kind, Partition: part.name, Worker: worker, Reason: why})
		}
	}
	for kind := waits(1); kind != 0; kind <<= 1 {
		if part.waits&kind != 0 && kind != forEviction {
			add(model.Finding{Kind: model.FindingWaiting, Partition: part.name, Reason: "waits " + p.whyWaiting(part.set, kind)})
		}
	}
	if part.index == notInSpec {
		return
	}
	seats := part.set.target.Seats(int(part.index))
	if placed := len(slices.DeleteFunc(slices.Clone(seats), func(w balance.Worker) bool { return w == balance.Nobody })); placed < len(seats) && part.waits&forPlace == 0 {
		add(model.Finding{Kind: model.FindingUnplaced, Partition: part.name, Reason: fmt.Sprintf("has a place for %d of %d replicas: %s", placed, len(seats), noPlace)})
	}
	if pin := p.pinOf(part); pin != "" && pin != p.workerName(part.set.target.Primary(int(part.index))) {
		why := "not there"
		if w := p.workers[pin]; w != nil {
			why = cmp.Or(p.refusal(part.set, p.rulesFor(part.set.spec), w).Reason, "needed for other partitions")
		}
		add(model.Finding{Kind: model.FindingWaiting, Partition: part.name, Worker: pin, Reason: "is pinned to a worker that cannot take it: " + why})
	}
}
