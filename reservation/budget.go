package reservation

// Budgets are in steps. A step is about one look at a curve, which takes about a tenth of a microsecond.
const (
	// verdictSteps is for one request, or one occurrence that has to be booked again.
	verdictSteps = 192_000
	// offerSteps is for finding a deadline to offer with a refusal.
	offerSteps = 128_000
	// advanceSteps is how much Advance does before it leaves the rest for the next call.
	advanceSteps = 150_000
	// foresight multiplies the budgets of a plan, which holds up no cluster.
	foresight = 10
)

// A budget bounds searches. Bookings that stand earn back what they cost, so that a request is not refused merely for being large.
type budget struct {
	steps, earned int
	limit         int
	scale         int
	// stubborn says that nothing else will be tried, so a search for seats may as well use all its steps.
	stubborn bool
	// cuts counts the times that a search was cut short. A failure during which it stays the same is a proof.
	cuts int
}

func (b *budget) used() int { return b.steps - b.earned }

// spent reports whether the search must stop.
func (b *budget) spent() bool {
	if b.used() < b.limit {
		return false
	}
	b.cuts++
	return true
}

// allow begins a search.
func (b *budget) allow(steps int) { b.limit = b.used() + steps*b.scale }

// workFreely counts steps toward the length of a call, but not against a search.
func (b *budget) workFreely(steps int) { b.steps, b.earned = b.steps+steps, b.earned+steps }

// freeIfDone charges nothing for a part of a search that succeeds.
func (b *budget) freeIfDone(part func() bool) bool {
	used := b.used()
	done := part()
	if done {
		b.earned += max(0, b.used()-used)
	}
	return done
}

// within runs a part of a search on no more than some of what is left.
func (b *budget) within(steps int, part func() bool) bool {
	outer := b.limit
	b.limit = min(outer, b.used()+steps*b.scale)
	succeeded := part()
	b.limit = outer
	return succeeded
}
