package reservation

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// Restore takes in an earlier leader's status, after Put, and before any worker has been put. It reports false if the status is
// to be deleted: no such request was put, or one with another created. If Judged is the request's written, nothing is pending.
// What makes no sense in a status is left out, and booked again.
func (b *Book) Restore(id model.ReservationID, status *model.ReservationStatus) bool {
	e := b.entries[id]
	if e == nil || status == nil || status.Created != e.created {
		return false
	}
	b.vacate(e)
	inForce := status.InForce
	if inForce == nil && status.Refusal == nil || inForce != nil && (inForce.ID() != id || inForce.Validate() != nil) {
		return true // and the request is judged again
	}
	e.judged, e.pending = status.Judged, status.Judged != e.written
	e.state, e.refusal, e.reason = status.State, status.Refusal, status.Reason
	e.shortSince, e.ended = 0, instantOf(status.Ended)
	intact := true
	if inForce != nil {
		e.inForce, e.shortSince = b.newReservation(e, inForce), instantOf(status.ShortSince)
		b.uncount(slices.Values([]*account{e.inForce.account})) // since its limits may be yet to come
		intact = b.restoreOccurrences(e.inForce, status)
		b.commit()
		b.changed.add(id)
		b.suspects.add(e)
		delete(b.unsettled, e) // until its timer goes off
	}
	b.unsaved.include(e, !intact)
	b.timers.Set(&e.timer, 0)
	return true
}

func (b *Book) restoreOccurrences(r *Reservation, status *model.ReservationStatus) (intact bool) {
	intact = true
	for _, stored := range status.Occurrences {
		at, twice := r.find(stored.Number)
		if twice || stored.Number < 0 || stored.Number >= r.count {
			intact = false
			continue
		}
		o := r.newOccurrence(stored.Number)
		o.Lost, r.occurrences = stored.Lost, slices.Insert(r.occurrences, at, o)
		start := b.mark()
		if !b.restoreBookings(o, stored.Bookings, status.Seatings) || o.Lost == "" && !o.complete() {
			b.undo(start)
			o.Lost, intact = "its stored bookings made no sense", false
		}
	}
	if intact && len(r.occurrences) > 0 {
		r.next = r.occurrences[0].number
	}
	return intact
}

func (b *Book) restoreBookings(o *Occurrence, bookings []model.SeatedBooking, seatings []model.Seating) bool {
	booked := make([]int, len(o.of.stages))
	for _, stored := range bookings {
		over := span{instantOf(stored.Start), instantOf(stored.End)}
		if stored.Stage < 0 || stored.Stage >= len(booked) || over.empty() || over.within(o.window) != over || over.length() > 2*instant(model.MaxDuration) {
			return false
		}
		s := &o.of.stages[stored.Stage]
		if stored.Count <= 0 || stored.Count > s.Tasks()-booked[s.index] || stored.Count != s.wholeGangs(stored.Count) {
			return false
		}
		booked[s.index] += stored.Count
		var seats seating
		if stored.Seating >= 0 && stored.Seating < len(seatings) && addsUp(seatings[stored.Seating], stored.Count) {
			seats = b.restoreSeating(seatings[stored.Seating], s.size, over)
		}
		b.put(b.newBooking(o, s.index, over, stored.Count), seats)
	}
	return true
}

// addsUp reports whether a seating has just so many seats, with each worker in one pool.
func addsUp(stored model.Seating, count int) bool {
	pools := map[string]string{}
	for pool, workers := range stored {
		for name, seats := range workers {
			if _, twice := pools[name]; twice || seats <= 0 || seats > count {
				return false
			}
			if count -= seats; len(stored) > 1 {
				pools[name] = pool
			}
		}
	}
	return count == 0
}

// restoreSeating gives none if that would book more than any worker can have, which a timeline could not count.
func (b *Book) restoreSeating(stored model.Seating, size model.Size, over span) seating {
	utmost := slices.Clone(size)
	for i := range utmost {
		utmost[i].Amount = model.MaxAmount
	}
	var seats []seat
	for pool, workers := range stored {
		for name, count := range workers {
			w := b.worker(name)
			w.sure = false
			seats = append(seats, seat{worker: w, pool: pool, count: count})
		}
	}
	if !slices.ContainsFunc(seats, func(s seat) bool { return s.worker.booked.fitting(utmost, size, over, 0, s.count) < s.count }) {
		return seatingOf(seats)
	}
	for _, s := range seats {
		b.pruneWorker(s.worker)
	}
	return seating{}
}
