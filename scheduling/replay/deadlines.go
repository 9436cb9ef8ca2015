package replay

import (
	"cmp"

	"github.com/coordinator/coordinator/model"
)

// Reservations count the jobs that asked for one.
type Reservations struct {
	Asked    int `json:"asked"`
	Accepted int `json:"accepted"`
	// Met and Missed are of those accepted. FirstMissed is the line of the first job that ended after its deadline, or else never did.
	Met         int `json:"met"`
	Missed      int `json:"missed"`
	FirstMissed int `json:"firstMissedLine,omitempty"`
	Refused     int `json:"refused"`
	// Causes and MetAnyway are of those refused, which ran as ordinary jobs.
	Causes    map[model.Cause]int `json:"refusedByCause"`
	MetAnyway int                 `json:"metAnyway"`
	// MadeReservable are the queues that were given the whole cluster to book.
	MadeReservable []string `json:"madeReservable,omitempty"`
}

// reservations is nil if the replay was without them.
func (h *History) reservations() *Reservations {
	if !h.Reserving {
		return nil
	}
	r := &Reservations{Causes: map[model.Cause]int{}, MadeReservable: h.MadeReservable}
	for i := range h.Outcomes {
		if o := &h.Outcomes[i]; o.Ask != nil {
			r.count(o, o.End() <= o.Ask.Deadline)
		}
	}
	for i := range h.stuck {
		if o := &h.stuck[i]; o.Ask != nil {
			r.count(o, false)
		}
	}
	r.Asked, r.Missed = r.Accepted+r.Refused, r.Accepted-r.Met
	return r
}

func (r *Reservations) count(o *Outcome, inTime bool) {
	if !o.Accepted {
		r.Refused++
		if r.Causes[o.Refusal.Cause]++; inTime {
			r.MetAnyway++
		}
	} else if r.Accepted++; inTime {
		r.Met++
	} else {
		r.FirstMissed = cmp.Or(r.FirstMissed, o.Line)
	}
}
