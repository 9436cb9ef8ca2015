package epoch

import (
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/internal/history"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// openHistory goes on from the last leader's events, and adds this one's election unless an earlier epoch of its term has.
func (e *epoch) openHistory(all []mirror.Record) {
	var damaged []string
	e.ring, damaged = history.OpenRing(e.keys, all)
	for _, key := range damaged {
		e.results.remove(key)
	}
	var (
		term              int64
		leader            records.CoordinatorRecord
		epoch, candidates = e.keys.Of(records.Epoch), e.keys.Of(records.Candidate)
	)
	for _, r := range all {
		if r.Key == epoch {
			_ = records.Decode(r.Value, &leader) // it has just written it
		} else if r.Exists() && (term == 0 || r.Created < term) && strings.HasPrefix(r.Key, candidates) {
			term = r.Created
		}
	}
	if e.ring.Begin(term) {
		e.journal.Add(e.world.Now(), model.Decision{Subject: model.KindCoordinator.Named(leader.Name), Action: model.ActionElected})
	}
}

// stageEvents must wait for the backlog, so that no event lands before the statuses that it tells of.
func (e *epoch) stageEvents(now time.Time, settled bool) []model.Event {
	events := e.journal.Take(now, settled)
	e.ring.Append(events, e.results.put)
	return events
}

// logEvents is for those that have landed.
func (e *epoch) logEvents(events []model.Event) {
	for i := range events {
		event, level := &events[i], hclog.Info
		if event.Action.IsTrouble() {
			level = hclog.Warn
		}
		fields := []any{"event", event.Sequence, "kind", string(event.Kind), "action", string(event.Action)}
		if event.Cause != "" {
			fields = append(fields, "cause", string(event.Cause))
		}
		if name := event.Subject(); name != "" {
			fields = append(fields, "name", words.Printable(name))
		}
		if event.Count > 1 {
			fields = append(fields, "count", event.Count)
		}
		e.logger.Log(level, event.Message, fields...)
	}
}
