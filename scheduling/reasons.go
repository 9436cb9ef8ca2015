package scheduling

import (
	"fmt"
	"strings"
	"time"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A cachedReason holds until the balancer next runs, since it takes a look at every worker.
type cachedReason struct {
	text   string
	solves int
	live   int
}

func (p *Planner) whyUnplaced(s *set) string {
	if s.why.text == "" || s.why.solves != p.solves || s.why.live != p.live {
		s.why = cachedReason{fmt.Sprintf("%d of %d replicas unplaced: %s", s.target.Unplaced(), s.target.Wanted(), p.whyNoPlace(s)), p.solves, p.live}
	}
	return s.why.text
}

// whyNoPlace counts the workers by what keeps each from taking one more of a set's replicas.
func (p *Planner) whyNoPlace(s *set) string {
	if p.live == 0 {
		return "there is no worker"
	}
	workers := p.objectionsToUnplaced(s)
	if workers[hasReplica] == p.live {
		return fmt.Sprintf("a partition of %d replicas needs as many workers, and the cluster has %d", s.target.Widest(), p.live)
	}
	var counts []string
	for _, turned := range model.CensusOf(workers).TurnedAway {
		counts = append(counts, fmt.Sprint(turned.Workers, " ", turned.Reason))
	}
	return fmt.Sprintf("0 of %s can take one: %s", words.Count(p.live, "worker"), strings.Join(counts, ", "))
}

// whyShunned follows a worker's name.
func whyShunned(shun model.Shun) string {
	return fmt.Sprintf("gets only replicas that no other can take until %s, because %s", shun.Until.Format(time.RFC3339), shun.Reason)
}

// whyWaiting follows "waits" or "wait".
func (p *Planner) whyWaiting(s *set, kind waits) string {
	switch kind {
	case forState:
		return "for a worker that has the state, or for 'coordctl promote " + s.name + " PARTITION' to start without it"
	case forEviction:
		return "until an evicted worker must have stopped"
	case forRoom:
		return "for room on a full worker, which needs another replica to leave it or a higher limit"
	case forPlace:
		return "on a draining worker, since no other can take the replica"
	case forResume:
		return "for 'coordctl resume'"
	case forRecovery:
		return "for a worker's turn to copy, since many workers were lost at once"
	case forWorkerTurn:
		return "for a turn within a worker's maxMoving"
	default:
		if s.spec == nil {
			return "to stop"
		}
		return fmt.Sprintf("for a turn within maxMoving (%d)", s.maxMoving())
	}
}

// whyBusy says what one of a partition's replicas is holding up, to follow the partition's name.
func (p *Planner) whyBusy(part *partition) (kind model.FindingKind, worker, why string) {
	causes := []struct {
		kind    model.FindingKind
		applies func(c *handoff.Copy) bool
		format  string
	}{
		{model.FindingStuck, func(c *handoff.Copy) bool { return c.Stuck }, "is stuck: its handler on worker %[1]s will not stop; see 'coordctl evict %[1]s'"},
		{model.FindingFailing, func(c *handoff.Copy) bool { return c.Error != "" }, "is failing on worker %s"},
		{model.FindingWaiting, func(c *handoff.Copy) bool { return p.byID[c.Worker].quarantined }, "waits until evicted worker %s must have stopped"},
		{model.FindingWaiting, func(c *handoff.Copy) bool { return c.OnlyKeepsPlace() }, "waits for worker %s to come back"},
		{model.FindingMoving, func(c *handoff.Copy) bool { return !c.Active() }, "waits for its handler on worker %s to return"},
		{model.FindingMoving, func(c *handoff.Copy) bool { return c.Ready && !c.Acknowledged() }, "waits for worker %s to acknowledge new terms"},
		{model.FindingMoving, func(c *handoff.Copy) bool { return !c.Ready }, "waits for its handler on worker %s to be ready"},
		{model.FindingMoving, func(c *handoff.Copy) bool { return c.MovingTo != balance.Nobody }, "is being moved from worker %s"},
	}
	for _, cause := range causes {
		for i := range part.copies {
			if c := &part.copies[i]; cause.applies(c) {
				w := p.byID[c.Worker]
				why = fmt.Sprintf(cause.format, w.Name)
				if c.Error != "" {
					why += ": " + c.Error
				} else if w.gone && !w.quarantined && part.set.spec != nil {
					why += ", until " + w.goneAt.Add(time.Duration(part.set.spec.Grace)).UTC().Format(time.RFC3339)
				}
				return cause.kind, w.Name, why
			}
		}
	}
	return "", "", ""
}
