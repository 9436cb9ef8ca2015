package reservation

import "time"

// A Warning is how long those who have borrowed capacity need in order to give it back.
type Warning struct {
	// Nothing is booked to start sooner than Least from now, and nothing sooner than Ample if the request can do without.
	Least, Ample time.Duration
}

// Warn holds for what is booked from then on. A book begins with none.
func (b *Book) Warn(w Warning) { b.warning = w }

// opens is the first instant that may be booked.
func (b *Book) opens() instant { return b.now + instant(b.warning.Least) }

// attemptWithWarning is attempt, with the most warning that the request allows. One that repeats would only skip an occurrence for more.
func (b *Book) attemptWithWarning(r *Reservation, t *trial) bool {
	if given := b.warning; given.Ample > given.Least && r.count == 1 && r.window(0).start < b.now+instant(given.Ample) {
		b.warning.Least = given.Ample
		booked := b.attempt(r, t)
		if b.warning = given; booked {
			return true
		}
		*t, b.limited = trial{}, false
		b.allow(verdictSteps)
	}
	return b.attempt(r, t)
}
