package state

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

func (s *State) applySet(r *record) error {
	if !r.Exists() {
		s.tell(r, model.KindSet.Named(r.key.Name), model.ActionDeleted, "")
		s.Planner.RemoveSet(r.key.Name)
		return nil
	}
	set, err := read[records.SetRecord](r)
	if err != nil {
		return err
	}
	s.tell(r, model.KindSet.Named(set.Name), model.ActionApplied, words.Count(set.Partitions.Len(), "partition")+" of "+words.Count(set.Replicas, "replica"))
	if !r.held {
		s.Planner.PutSet(set.PartitionSet, set.Incarnation)
	}
	s.accepted[set.Name] = &set
	return nil
}

// TakeAccepted returns the sets whose last good spec may have changed.
func (s *State) TakeAccepted() map[string]*records.SetRecord {
	accepted := s.accepted
	s.accepted = map[string]*records.SetRecord{}
	return accepted
}

// restoreSet falls back on the last good spec if the set's own has been deleted, or overwritten with a bad one.
func (l *loader) restoreSet(r *record) error {
	l.stale = append(l.stale, r.Key)
	accepted, err := read[records.SetRecord](r)
	if err != nil {
		return err
	}
	if _, damaged := l.problems[l.keys.Named(records.SetSpec, r.key.Name)]; damaged {
		l.Planner.PutSet(accepted.PartitionSet, accepted.Incarnation)
	}
	l.accepted[accepted.Name] = cmp.Or(l.accepted[accepted.Name], &accepted)
	l.takeover.Accepted(accepted.PartitionSet, accepted.Incarnation)
	return nil
}

func (l *loader) restorePage(r *record) error {
	page, err := read[model.Page](r)
	if err != nil {
		page = l.pageFromReport(r.key)
	}
	l.admitHolder(page.Worker, page.Incarnation)
	if slices.ContainsFunc(page.Grants, func(g model.Grant) bool { return g.Withdrawn == 0 }) {
		l.tellLoss(page.Worker, page.Incarnation)
	}
	if !l.takeover.Page(page) {
		l.stale = append(l.stale, r.Key)
	} else if err != nil {
		l.Planner.Rewrite(page.PageID)
	}
	return err
}

// pageFromReport stands in for a damaged page with what its worker says that it runs.
func (l *loader) pageFromReport(key records.Key) model.Page {
	report, _ := records.DecodeReport(key, l.all.get(l.keys.Page(records.ReportPage, key.PageID())).Value)
	page := model.Page{PageID: key.PageID(), Incarnation: report.Incarnation}
	for _, h := range report.Holdings {
		page.Grants = append(page.Grants, model.Grant{Terms: h.Terms, Partition: h.Partition})
	}
	return page
}
