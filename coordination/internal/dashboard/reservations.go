package dashboard

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

var reservationStates = []string{"pending", "accepted", "atRisk", "dropped", "refused", "ended"}

type reservationList struct {
	At        address
	Timelines few[timeline]
	States    []choice
	Rows      sheet[reservationRow]
}

type reservationRow struct {
	*admin.Reservation
	now time.Time
}

// Request is nil if none can be read.
func (r reservationRow) Request() *model.Reservation { return cmp.Or(r.Spec, r.InForce()) }

// Coming lists the bookings that have not ended, soonest first.
func (r reservationRow) Coming() []model.Booking {
	coming := where(r.Bookings, func(b model.Booking) bool { return b.End.After(r.now) })
	slices.SortStableFunc(coming, func(x, y model.Booking) int { return x.Start.Compare(y.Start) })
	return coming
}

// busiest draws the timelines of the queues with the most reservations.
func (v *view) busiest(at address, most, lanes int) (drawn few[timeline], _ error) {
	calendar, err := v.bookings()
	if err != nil {
		return drawn, err
	}
	all := v.timelines(at, calendar, model.RootQueue)
	slices.SortStableFunc(all, func(x, y admin.Timeline) int { return len(y.Reservations) - len(x.Reservations) })
	for i := range all {
		if drawn.admits(most) {
			drawn.Items = append(drawn.Items, draw(at, &all[i], lanes, nil))
		}
	}
	return drawn, nil
}

func reservationsPage(v *view, at address) (page, error) {
	const mostTimelines = 4
	all, err := v.allReservations()
	timelines, unread := v.busiest(at, mostTimelines, mostLanes)
	var rows []reservationRow
	matches, counts := at.matcher(), map[string]int{}
	for i := range all {
		if r, state := &all[i], string(all[i].State); matches(r.ID().String(), r.Queue) {
			if counts[state]++; cmp.Or(at.Get("state"), state) == state {
				rows = append(rows, reservationRow{r, v.now})
			}
		}
	}
	list := reservationList{At: at, Timelines: timelines, States: at.filters("state", reservationStates, counts), Rows: paginate(at, "page", rowsPerPage, rows)}
	return page{Title: "Reservations", template: "reservations", Section: "reservations", data: list}, cmp.Or(err, unread)
}

type reservationDetail struct {
	reservationRow
	Timelines   []timeline
	BookingRows sheet[model.Booking]
	Jobs        few[*admin.Job]
}

func reservationPage(v *view, at address) (page, error) {
	id := model.ReservationID(ownedID(at))
	p := page{Title: at.Get("name"), template: "reservation", Section: "reservations", About: id.Ref()}
	all, err := v.allReservations()
	calendar, unread := v.bookings()
	found := slices.IndexFunc(all, func(r admin.Reservation) bool { return r.ID() == id })
	if err != nil || unread != nil || found < 0 {
		return p, cmp.Or(err, unread, missing("reservation", at.Get("name")))
	}
	detail := reservationDetail{reservationRow: reservationRow{&all[found], v.now}}
	detail.BookingRows = paginate(at, "page", rowsPerPage, detail.Coming())
	detail.Jobs = firstOf(rowsPerPage, where(v.Jobs.All(), func(j *admin.Job) bool { return j.User == id.User && j.Reservation == id.Name }))
	if timelines := v.timelines(at, calendar, detail.Queue); len(timelines) > 0 && timelines[0].Queue == detail.Queue {
		detail.Timelines = []timeline{draw(at, &timelines[0], 1, &id)}
	}
	p.data = detail
	return p, nil
}
