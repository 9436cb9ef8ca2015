package scheduling

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// So many of the replicas that one decision counts are named in it.
const sampled = 12

// minutes gather a cycle's decisions. What befalls a set's replicas for one cause is one decision, however many they are.
type minutes struct {
	decisions []model.Decision
	tallies   map[heading]int // positions in decisions
	// Replicas come in runs, so the last heading saves most lookups.
	lastHeading heading
	lastTally   int
	origins     map[model.Origin]*model.Origin
}

type heading struct {
	set    *set
	action model.Action
	prompt
}

func (m *minutes) decide(d model.Decision) { m.decisions = append(m.decisions, d) }

func (m *minutes) decideOfWorker(w *worker, action model.Action, detail string) {
	m.decide(model.Decision{Subject: model.KindWorker.Named(w.Name), Action: action, Detail: detail})
}

// keptFor counts the places that a worker which has gone has in sets with a grace up to some length, and finds the longest of those.
func (w *worker) keptFor(most model.Duration) (places int, longest model.Duration) {
	for part := range w.partitions() {
		if spec := part.set.spec; spec != nil && w.awayFor < spec.Grace && spec.Grace <= most {
			places, longest = places+1, max(longest, spec.Grace)
		}
	}
	return places, longest
}

func (m *minutes) tellAwaited(w *worker) {
	if places, grace := w.keptFor(model.MaxDuration); places > 0 && !w.quarantined {
		m.decideOfWorker(w, model.ActionAwaited, fmt.Sprintf("%s for up to %v", words.Agree(places, "replica keeps its place", "replicas keep their places"), grace))
	}
}

// tellGivenUp says nothing of a grace that an earlier leader has acted on, since no places are left under it.
func (m *minutes) tellGivenUp(w *worker, lapsed model.Duration) {
	if places, grace := w.keptFor(lapsed); places > 0 {
		m.decideOfWorker(w, model.ActionGivenUp, fmt.Sprintf("a grace of %v has run out for %s", grace, words.Count(places, "replica")))
	}
}

// count notes what befalls one replica. The worker that it comes from may be empty.
func (m *minutes) count(part *partition, action model.Action, why prompt, from, on string) {
	if h := (heading{part.set, action, why}); h != m.lastHeading {
		m.lastHeading, m.lastTally = h, m.tally(h)
	}
	d := &m.decisions[m.lastTally]
	if d.Count++; d.Count > sampled {
		d.Partial = true
		return
	}
	for _, other := range [...]model.Ref{part.id().Ref(), model.KindWorker.Named(from), model.KindWorker.Named(on)} {
		if other.Name != "" && !slices.Contains(d.Others, other) {
			d.Others = append(d.Others, other)
		}
	}
	switch {
	case d.Count > 1:
	case from != "":
		d.Example = fmt.Sprintf("partition %q, from %s to %s", part.name, from, on)
	default:
		d.Example = fmt.Sprintf("partition %q, on %s", part.name, on)
	}
}

func (m *minutes) tally(h heading) int {
	at, begun := m.tallies[h]
	if !begun {
		if m.tallies == nil {
			m.tallies = map[heading]int{}
		}
		at, m.tallies[h] = len(m.decisions), len(m.decisions)
		m.decide(model.Decision{Subject: model.KindSet.Named(h.set.name), Action: h.action, Cause: h.cause, By: model.KindWorker.Named(h.by)})
	}
	return at
}

func (m *minutes) takeDecisions() []model.Decision {
	m.tallies, m.lastHeading, m.origins = nil, heading{}, nil
	return lists.Take(&m.decisions)
}
