package history

import (
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A Ring is the end of the stored history: the page that is being filled.
type Ring struct {
	keys   records.Keys
	number int
	page   records.EventRecord
	last   int64 // sequence
}

// OpenRing finds the newest page among a cluster's records. That is the one written last, unless that one was a repair, so
// it reads on from there while the numbers rise, and a takeover seldom reads more than two. It also returns the keys of
// those that it could not read, which are to be deleted.
func OpenRing(keys records.Keys, all []mirror.Record) (r *Ring, damaged []string) {
	var (
		pages  [records.EventPages]mirror.Record
		latest int
	)
	for _, stored := range all {
		if number, is := keys.EventPage(stored); is {
			if pages[number] = stored; stored.Modified > pages[latest].Modified {
				latest = number
			}
		}
	}
	r = &Ring{keys: keys}
	for step := range pages {
		number, page := (latest+step)%len(pages), records.EventRecord{}
		if !pages[number].Exists() {
			continue
		} else if records.Decode(pages[number].Value, &page) != nil {
			damaged = append(damaged, pages[number].Key)
			continue
		}
		last := page.Events[len(page.Events)-1].Sequence
		if last <= r.last {
			break
		}
		r.number, r.page, r.last = number, page, last
	}
	return r, damaged
}

// Begin says whose term the later pages are of. It reports false if the history has heard of that term.
func (r *Ring) Begin(term int64) (isNew bool) {
	isNew, r.page.Term = r.page.Term != term, term
	return isNew
}

// Append numbers the events in place, and has put store the pages that they change. It may be given a key twice, and the later value counts.
func (r *Ring) Append(events []model.Event, put func(key string, value []byte)) {
	for i := range events {
		r.last++
		events[i].Sequence = r.last
		r.fit(&events[i])
	}
	for len(events) > 0 {
		had := r.page.Events
		for n := min(len(events), records.EventsPerPage-len(had)); n > 0; n /= 2 {
			r.page.Events = append(had, events[:n]...) //nolint:gocritic // each try starts from what it had
			if value := records.Encode(&r.page); len(value) <= records.EventPageBytes {
				put(r.keys.Events(r.number), value)
				events = events[n:]
				break
			}
			r.page.Events = had
		}
		if len(r.page.Events) == len(had) {
			r.number, r.page.Events = (r.number+1)%records.EventPages, nil
		}
	}
}

// fit leaves out objects until an event would fit on a page of its own.
func (r *Ring) fit(e *model.Event) {
	for len(e.Objects) > 0 && len(records.Encode(&records.EventRecord{Term: r.page.Term, Events: []model.Event{*e}})) > records.EventPageBytes {
		e.Objects, e.Partial = e.Objects[:len(e.Objects)/2], true
	}
}
