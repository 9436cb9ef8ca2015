package jobs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// reason says what a job waits for, placement's word first.
func (j *job) reason() string {
	var reasons []string
	if j.releasedFor != "" && j.status.Outcome == "" {
		reasons = append(reasons, "the gang was released, since it lost "+j.releasedFor+" and had no other place for it")
	}
	if at := slices.IndexFunc(j.groups, func(g *group) bool { return len(g.evacuees) > 0 }); at >= 0 && j.status.Outcome == "" {
		t := j.groups[at].evacuees[0]
		reasons = append(reasons, fmt.Sprintf("%s stays on draining worker %s until another has room", t.group.nameTask(t.Index), t.page.Owner.spec.Name))
	}
	if j.status.Outcome == "" && j.isScaledAway() {
		reasons = append(reasons, "it has been scaled to no tasks; scale it up, or cancel it")
	}
	if j.unmoved != nil && j.status.Outcome == "" {
		reasons = append(reasons, j.unmoved.reason(j.status.AdmittedTo))
	}
	reasons = append(reasons, j.whyShared()...)
	if why := j.whyUndrawn(); why != "" {
		reasons = append(reasons, why)
	}
	switch {
	case j.why != "":
		reasons = append(reasons, j.why)
	case j.stranded > 0 && j.status.Outcome == "":
		reasons = append(reasons, j.whyStranded())
	case j.status.Waiting > 0 && j.wanted+j.marked == 0:
		reasons = append(reasons, "the gang starts its tasks together, once those that are stopping or backing off can join them")
	}
	if at := slices.IndexFunc(j.groups, func(g *group) bool { return g.tally.stuck+g.tally.adrift > 0 }); at >= 0 {
		g := j.groups[at]
		index := slices.IndexFunc(g.entries, func(e entry) bool { return e.task != nil && (e.task.stuck || e.task.Adrift > 0) })
		reasons = append(reasons, g.nameTask(index)+" "+g.entries[index].task.trouble())
	}
	if at := slices.IndexFunc(j.groups, func(g *group) bool { return g.tally.resting > 0 }); at >= 0 && j.status.Outcome == "" {
		g := j.groups[at]
		reasons = append(reasons, g.nameTask(g.lastFailure.Index)+" "+whyResting(g.lastFailure))
	}
	return strings.Join(reasons, "; ")
}

// whyShared tells of room that the job has lost to others, or is taking from them.
func (j *job) whyShared() (reasons []string) {
	s := &j.status
	if loss := s.Loss; loss != nil && s.Outcome == "" && s.Waiting+s.Stopping > 0 {
		if loss.Why != "" {
			reasons = append(reasons, fmt.Sprintf("it was preempted for job %v, since %s", loss.To, loss.Why))
		}
		if loss.Comebacks >= maxComebacks {
			reasons = append(reasons, "it has won room and lost it too often to preempt again for now")
		}
	}
	if s.Promised > 0 {
		reasons = append(reasons, "room is held for "+words.Count(s.Promised, "task")+" while others stop")
	}
	if j.placed.Despairs() {
		reasons = append(reasons, "no room is held for it, since it would not fit once all but long-running tasks had ended")
	}
	if s.Claim != nil && s.Claim.Until.IsZero() {
		reasons = append(reasons, "it has the first claim on room as that is freed")
	} else if s.Claim != nil {
		reasons = append(reasons, "it has the first claim on room as that is freed, and will start by "+s.Claim.Until.Format(time.RFC3339))
	}
	return reasons
}

func (g *group) nameTask(index int) string { return fmt.Sprintf("task %s/%d", g.name, index) }

// trouble follows the name of a task that is stuck or adrift.
func (t *task) trouble() string {
	worker := t.page.Owner.spec.Name
	if t.Adrift > 0 {
		return fmt.Sprintf("may still be running on worker %s, whose lease has gone; it is given %v to come back", worker, t.Adrift)
	}
	return fmt.Sprintf("is stuck: its handler on worker %[1]s will not stop; see 'coordctl evict %[1]s'", worker)
}

func whyResting(s *model.Setback) string {
	return fmt.Sprintf("is run again from %s, after attempt %d on worker %s: %s", s.RetryAt.Format(time.RFC3339), s.Attempt, s.Worker, s.Error)
}

func (g *group) whyFailed() string {
	index := 0
	for g.entries[index].task != nil || !g.isSpent(&g.entries[index]) {
		index++
	}
	s := g.entries[index].setback
	if s.Failures == 1 {
		return fmt.Sprintf("%s failed on worker %s: %s", g.nameTask(index), s.Worker, s.Error)
	}
	return fmt.Sprintf("%s failed %d times, last on worker %s: %s", g.nameTask(index), s.Failures, s.Worker, s.Error)
}
