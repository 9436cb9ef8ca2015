package jobs

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// tell adds some tasks to the last decision if that is alike, and otherwise begins one and reports that.
func (b *Book) tell(d model.Decision) (begun *model.Decision) {
	if n := len(b.result.Decisions); n > 0 {
		if last := &b.result.Decisions[n-1]; last.Subject == d.Subject && last.Action == d.Action && last.Cause == d.Cause && last.By == d.By {
			last.Count += d.Count
			return nil
		}
	}
	b.result.Decisions = append(b.result.Decisions, d)
	return &b.result.Decisions[len(b.result.Decisions)-1]
}

// tellRetry is for an attempt that has ended without success, if its task is to have another. One that was preempted has been told of.
func (b *Book) tellRetry(t *task, e *entry) {
	g, j, worker := t.group, t.group.job, model.KindWorker.Named(t.page.Owner.spec.Name)
	if j.spec == nil || j.status.Outcome != "" || t.Index >= g.size || g.isSpent(e) {
		return
	}
	d := model.Decision{Subject: j.id.Ref(), Action: model.ActionTasksRetried, Count: 1, Cause: t.setbackCause()}
	if d.Cause == "" {
		return
	} else if d.Cause != model.CauseHandlerFailed && d.Cause != model.CauseGangBroken {
		d.By = worker
	}
	if begun := b.tell(d); begun != nil {
		begun.Others, begun.Example = []model.Ref{worker}, fmt.Sprintf("task %d of group %s, on %s", t.Index, g.name, worker.Name)
		if d.Cause == model.CauseHandlerFailed {
			begun.Example += ": " + e.setback.Error
		}
	}
}

func (t *task) setbackCause() model.EventCause {
	switch h := t.page.Owner; {
	case t.Why == model.StopReleased:
		return model.CauseGangBroken
	case t.Why == model.StopMoved && t.isEvicted():
		return model.CauseWorkerEvicted
	case t.Why == model.StopMoved && h.spec.Draining:
		return model.CauseWorkerDraining
	case t.Why == model.StopMoved:
		return model.CauseWorkerLeft
	case t.Withdrawn != 0:
		return ""
	case t.fate != model.Lost:
		return model.CauseHandlerFailed
	case h.registered.Leaving: // h.spec says so of any that has gone
		return model.CauseWorkerLeft
	case t.orphaned || t.Adrift > 0:
		return model.CauseWorkerLost
	default:
		return model.CauseLeaseLapsed
	}
}

// Context refers to a job's queue, and to its reservation if it names one.
func (b *Book) Context(id model.JobID) []model.Ref {
	j := b.jobs[id]
	if j == nil || j.spec == nil {
		return nil
	}
	context := []model.Ref{model.KindQueue.Named(j.queueName())}
	if j.pact != nil {
		context = append(context, j.pact.id.Ref())
	}
	return context
}
