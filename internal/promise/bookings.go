package promise

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

func checkReservationKept(a *archive) error {
	for id, versions := range a.verdicts {
		for i, v := range versions {
			var err error
			if v.value != nil {
				err = bookedInFull(v.value)
			}
			if i > 0 && versions[i-1].value != nil {
				err = cmp.Or(err, a.standsOrSaysWhy(id, versions[i-1].value, v))
			}
			if err != nil {
				return fmt.Errorf("reservation %v at revision %d: %w", id, v.revision, err)
			}
		}
	}
	for _, rest := range a.Rests {
		if err := cmp.Or(a.bookingsFit(rest.From), a.bookingsAreUsed(rest)); err != nil {
			return fmt.Errorf("at revision %d, %w", rest.From.Revision, err)
		}
	}
	return nil
}

func bookedInFull(status *model.ReservationStatus) error {
	if (status.State == model.AtRisk || status.State == model.Dropped) && status.Reason == "" {
		return fmt.Errorf("it is %s, and does not say what was lost", status.State)
	}
	if status.InForce == nil {
		return nil
	}
	for _, o := range status.Occurrences {
		booked, whole := make([]int, len(status.InForce.Stages)), 0
		for _, b := range o.Bookings {
			if b.Stage < len(booked) {
				booked[b.Stage] += b.Count
			}
		}
		for i, stage := range status.InForce.Stages {
			if booked[i] >= stage.Tasks() {
				whole++
			}
		}
		if status.State == model.Accepted && o.Lost == "" && o.Deadline.Equal(status.InForce.Deadline) &&
			whole < len(booked) && (whole == 0 || status.InForce.Order != model.AnyStage) {
			return fmt.Errorf("occurrence %d has only %v booked", o.Number, booked)
		}
	}
	return nil
}

// standsOrSaysWhy judges the version that follows a status.
func (a *archive) standsOrSaysWhy(id model.ReservationID, was *model.ReservationStatus, next version[model.ReservationStatus]) error {
	view := a.view(next.revision)
	if was.InForce == nil || was.State == model.Over || a.requests.at(id, view).created != int64(was.Created) {
		return nil // there was nothing to keep, or its user has deleted it
	}
	switch status := next.value; {
	case status == nil || status.InForce == nil:
		return fmt.Errorf("it was %s, and nothing of it is in force any more", was.State)
	case status.Judged != was.Judged || status.InForce.Every != 0:
		return nil
	case status.State == model.AtRisk || status.State == model.Dropped:
		if !a.mayHaveLost(int64(was.Created), view) {
			return fmt.Errorf("it is %s, though no worker, set or queue has changed since it was made: %s", status.State, status.Reason)
		}
	case status.State == model.Accepted && was.State == model.Accepted && status.Reason == "" && !slices.Equal(times(was), times(status)):
		return fmt.Errorf("its bookings moved from %v to %v, and it does not say why", times(was), times(status))
	}
	return nil
}

// mayHaveLost reports whether capacity changed between two revisions, or an older reservation had yet to make up for a loss.
func (a *archive) mayHaveLost(after, until int64) bool {
	for _, status := range a.verdicts.all(after) {
		if status.value.State == model.AtRisk {
			return true
		}
	}
	for name := range a.restrictions {
		if a.restrictions.at(name, until).damaged {
			return true // a new leader takes it for a cordon
		}
	}
	i, _ := slices.BinarySearch(a.capacityChanges, a.view(after))
	return i < len(a.capacityChanges) && a.capacityChanges[i] <= until
}

// times gives the bookings whatever their seats.
func times(status *model.ReservationStatus) []model.Booking {
	counts := map[model.Booking]int{}
	for _, o := range status.Occurrences {
		for _, b := range o.Bookings {
			counts[model.Booking{Stage: b.Stage, Start: b.Start.UTC(), End: b.End.UTC()}] += b.Count
		}
	}
	bookings := slices.SortedFunc(maps.Keys(counts), func(x, y model.Booking) int { return cmp.Or(x.Stage-y.Stage, x.Start.Compare(y.Start)) })
	for i, b := range bookings {
		bookings[i].Count = counts[b]
	}
	return bookings
}

type seat struct {
	model.Booking
	resources model.Resources
}

// bookingsFit requires that each worker can hold all that accepted reservations have seated on it.
func (a *archive) bookingsFit(at Instant) error {
	for name, seats := range a.seats(at) {
		if a.workers.at(name, at.Revision).created == 0 {
			return fmt.Errorf("bookings are seated on %s, which has gone", name)
		}
		worker := a.worker(name, at.Revision)
		for _, s := range seats {
			used := model.Resources{}
			for _, other := range seats {
				if !other.Start.After(s.Start) && other.End.After(s.Start) {
					used.Add(other.resources, other.Count)
				}
			}
			for resource, amount := range used {
				if worker != nil && amount > worker.Capacity[resource] {
					return fmt.Errorf("%v of %s is booked on %s at %v, which has %v", amount, resource, name, s.Start, worker.Capacity[resource])
				}
			}
		}
	}
	return nil
}

func (a *archive) seats(at Instant) map[string][]seat {
	seats := map[string][]seat{}
	for _, status := range a.verdicts.all(at.Revision) {
		for _, b := range unexpired(status.value, at.Time) {
			for _, workers := range status.value.Seatings[b.Seating] {
				for name, count := range workers {
					b.Count = count
					seats[name] = append(seats[name], seat{b.Booking, status.value.InForce.Stages[b.Stage].Resources})
				}
			}
		}
	}
	return seats
}

// unexpired gives the bookings that have not ended, of a reservation that is accepted.
func unexpired(status *model.ReservationStatus, now time.Time) (bookings []model.SeatedBooking) {
	for _, o := range status.Occurrences {
		for _, b := range o.Bookings {
			if status.State == model.Accepted && b.End.After(now) {
				bookings = append(bookings, b)
			}
		}
	}
	return bookings
}

// bookingsAreUsed requires that a plain job has what is booked for it, if it is the only one on its reservation.
func (a *archive) bookingsAreUsed(rest Rest) error {
	at := rest.From.Revision
	drawing := map[model.ReservationID][]*model.Job{}
	for id := range a.jobs {
		switch job := a.jobs.at(id, at); {
		case job.damaged, job.sound() && slices.ContainsFunc(slices.Concat(job.value.Apart, job.value.Together), namesOthers):
			return nil // it may bind other jobs, or share their bookings
		case job.sound():
			drawing[job.value.ReservationID()] = append(drawing[job.value.ReservationID()], &job.value.Job)
		}
	}
	running := a.runningTasks(at)
	for id, status := range a.verdicts.all(at) {
		jobs, booked := drawing[id], 0
		if len(jobs) != 1 || !isPlain(jobs[0], status.value.InForce) {
			continue
		}
		// A task that is run again late in one booking also draws on the next, to have its whole duration.
		bookings := unexpired(status.value, rest.To.Time)
		for _, b := range bookings {
			if b.Start.Before(rest.From.Time) && b.Start.Equal(bookings[0].Start) {
				booked += b.Count
			}
		}
		job := a.jobStatuses.at(jobs[0].ID(), at).value
		if job != nil && job.Waiting > 0 && running[jobs[0].ID()] < booked {
			return fmt.Errorf("job %v has %d tasks on %d that are booked, and more wait: %s", jobs[0].ID(), running[jobs[0].ID()], booked, job.Reason)
		}
	}
	return nil
}

func namesOthers(rule model.Rule) bool {
	return slices.ContainsFunc(rule.Groups, func(ref model.GroupRef) bool { return ref.Job != "" })
}

// isPlain reports whether a job has no rules of its own, and just the tasks of a reservation's only stage.
func isPlain(job *model.Job, request *model.Request) bool {
	if request == nil || len(request.Stages) != 1 || len(job.Groups) != 1 || len(job.Apart)+len(job.Together) > 0 ||
		cmp.Or(job.Queue, request.QueueName()) != request.QueueName() {
		return false
	}
	group, stage := job.Groups[0], request.Stages[0]
	return !job.Gang && len(group.MaxPer)+len(group.MinDomains)+len(group.Locality)+len(group.Selector)+len(group.Pools)+len(stage.Pools) == 0 &&
		group.Resources.Size().Is(stage.Resources)
}
