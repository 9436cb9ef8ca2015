// Package history turns a leader's decisions into events: it summarises bursts, words them, and lays them out on the ring of pages.
// It does no I/O and reads no clock.
package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
)

const (
	// So many alike decisions in a row get an event each, and after that one a second. The rest are summarised.
	singly = 20
	// gathering is how long a summary stays open, unless the cluster settles first.
	gathering = 5 * time.Second
)

// Decisions of one class may share a summary.
type class struct {
	kind   model.ObjectKind
	action model.Action
	cause  model.EventCause
}

// Decisions of one topic are the same work going on, such as the waves of a drain.
type topic struct {
	class
	subject, by model.Ref
}

type lane struct {
	allowance *rate.Limiter
	summary   *draft
}

// A Journal holds decisions until they are to be written. The zero value is ready to use.
type Journal struct {
	drafts []*draft // in the order in which they began
	lanes  map[class]*lane
	open   map[topic]*draft
	told   map[topic]time.Time // when each last had an event, if that is recent
}

// Add takes in decisions. Its memory does not grow with their number.
func (j *Journal) Add(now time.Time, decisions ...model.Decision) {
	if j.lanes == nil {
		j.lanes, j.open, j.told = map[class]*lane{}, map[topic]*draft{}, map[topic]time.Time{}
	}
	for i := range decisions {
		j.draftFor(&decisions[i], now).add(&decisions[i])
	}
}

func (j *Journal) draftFor(d *model.Decision, now time.Time) *draft {
	t := topic{class{d.Subject.Kind, d.Action, d.Cause}, d.Subject, d.By}
	if open := j.open[t]; open != nil {
		return open
	}
	l := j.lanes[t.class]
	if l == nil {
		l = &lane{allowance: rate.NewLimiter(rate.Every(time.Second), singly)}
		j.lanes[t.class] = l
	}
	if l.summary != nil {
		return l.summary
	}
	begun := &draft{topic: t, due: now}
	j.drafts = append(j.drafts, begun)
	if !l.allowance.AllowN(now, 1) {
		l.summary, begun.due = begun, now.Add(gathering)
	} else if phrases[d.Action].unit != "" {
		if last, lately := j.told[t]; lately {
			begun.due = last.Add(gathering)
		}
		j.open[t] = begun
	}
	return begun
}

// Take returns the events that are due, as yet without sequence numbers. Once the cluster has settled all are, so that nothing is left to write.
func (j *Journal) Take(now time.Time, settled bool) (events []model.Event) {
	j.drafts = slices.DeleteFunc(j.drafts, func(d *draft) bool {
		if !settled && now.Before(d.due) {
			return false
		}
		if l := j.lanes[d.class]; l.summary == d {
			l.summary = nil
		} else if j.open[d.topic] == d {
			delete(j.open, d.topic)
			j.told[d.topic] = now
		}
		events = append(events, d.event(now))
		return true
	})
	maps.DeleteFunc(j.told, func(_ topic, last time.Time) bool { return settled || now.Sub(last) >= gathering })
	return events
}

// Due is when Take will next return something, or zero if nothing is held.
func (j *Journal) Due() (due time.Time) {
	for _, d := range j.drafts {
		due = moment.Earliest(due, d.due)
	}
	return due
}

// An event names up to so many of the objects that it befell, and as many others.
const maxNamed = 32

// A draft is an event that may yet take in more decisions. Its topic and detail are those of the first.
type draft struct {
	topic
	due              time.Time
	detail, example  string
	count            int
	subjects, others roll
	severalBy        bool
	sampled          bool
}

// A roll lists distinct objects, and notes whether there were more than it takes.
type roll struct {
	named    []model.Ref
	overflow bool
}

func (r *roll) add(object model.Ref) {
	if r.overflow || object.Name == "" || slices.Contains(r.named, object) {
		return
	}
	if r.overflow = len(r.named) == maxNamed; !r.overflow {
		r.named = append(r.named, object)
	}
}

func (d *draft) add(decision *model.Decision) {
	if d.count == 0 {
		d.detail, d.example = decision.Detail, decision.Example
	}
	d.count += cmp.Or(decision.Count, 1)
	d.severalBy, d.sampled = d.severalBy || decision.By != d.by, d.sampled || decision.Partial
	d.subjects.add(decision.Subject)
	d.others.add(decision.By)
	for _, other := range decision.Others {
		d.others.add(other)
	}
}

func (d *draft) event(now time.Time) model.Event {
	others := slices.DeleteFunc(d.others.named, func(other model.Ref) bool { return slices.Contains(d.subjects.named, other) })
	return model.Event{
		Time: now.UTC(), Kind: d.kind, Action: d.action, Cause: d.cause, Count: d.count, Message: d.message(), Summary: len(d.subjects.named) > 1,
		Objects: slices.Concat(d.subjects.named, others), Partial: d.sampled || d.subjects.overflow || d.others.overflow,
	}
}
