package reservation

import (
	"cmp"
	"slices"
)

// Shares of a verdict's steps.
const (
	// greedySteps is for one greedy pass, and tinkerSteps for the seats that it may move.
	greedySteps = verdictSteps / 3
	tinkerSteps = verdictSteps / 8
	// sketchSteps is for seating a sketch, and lastSteps for the last resort.
	sketchSteps = verdictSteps / 2
	lastSteps   = verdictSteps * 2
	// glanceSteps is for a first try of the complete search, whose answer suits prefer better than the fallbacks' do.
	glanceSteps = verdictSteps / 16
	// mostPermuted is how many stages that may overlap are tried in every order.
	mostPermuted = 5
)

// A trial is one attempt to book some occurrences, and what was learned from it.
type trial struct {
	// early overrides prefer. endless does too, and ignores deadlines, to find out how long it takes.
	early, endless bool
	// overrun is how far past a deadline it has booked. dry says that nothing else is wanted.
	overrun instant
	dry     bool
	// hasty does without the last resort.
	hasty, triedLastResort bool
	// doubtful says that a search was cut short, and inexact that what was found may not be the best for its heading.
	doubtful, inexact bool
	tooLarge          bool
	// shortfall is of the latest failure.
	shortfall shortfall
	// ahead counts the occurrences of each rolling reservation that were booked before their time.
	ahead map[*Reservation]int
	// carried are the occurrences that an update takes over as they are, by their new numbers.
	carried map[int]*Occurrence
}

// place books what an occurrence lacks, or leaves the plan as it was.
func (b *Book) place(o *Occurrence, t *trial) bool {
	courses := b.courses(o, t)
	if len(courses) > 1 {
		rankChoices(courses)
	}
	var best shortfall
	for i, c := range courses {
		t.tooLarge = false
		obstacle := c.obstacle()
		if len(c.wants) == 0 || obstacle == noObstacle && c.solve() {
			if t.endless && len(o.Bookings) > 0 {
				t.overrun = max(t.overrun, o.extent().end-o.window.end)
			}
			return true
		}
		if s := c.shortfall(obstacle); i == 0 || s.nearness() > best.nearness() {
			best = s
		}
	}
	t.shortfall, t.tooLarge = best, best.obstacle == tooManyWaves
	return false
}

// rankChoices puts first the stage that a sketch has done with soonest.
func rankChoices(choices []*course) {
	reaches := map[*course]instant{}
	for _, c := range choices {
		start, p := c.mark(), pass{course: c, heading: c.headings()[0], rigour: sketched}
		if reaches[c] = never; c.obstacle() == noObstacle && c.within(greedySteps/len(choices), func() bool { return p.run(c.wants) }) {
			reaches[c] = p.reach
		} else if c.hampered {
			reaches[c] = p.heading.view(c.window).start + c.shortest(c.wants)
		}
		c.undo(start)
		c.trial.inexact = c.trial.inexact || c.hampered
	}
	slices.SortStableFunc(choices, func(x, y *course) int { return cmp.Compare(reaches[x], reaches[y]) })
}
