package reservation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// describe blames a limit, or else capacity.
func (s *shortfall) describe(limited bool) string {
	switch {
	case s.obstacle == tooManyWaves:
		return tooLarge
	case s.obstacle == gangTooWide:
		return fmt.Sprintf("%s, but %s", s.asked(), s.hindrance(limited, s.gauge.GangSize()))
	case s.of.window.end <= s.of.of.book.now:
		return fmt.Sprintf("its deadline, %v, has passed", s.of.window.end)
	case s.window.empty():
		return fmt.Sprintf("its window has no whole step of %v left before %v", s.gauge.step.duration(), s.of.window.end)
	case s.obstacle == windowTooShort:
		return s.describeShortWindow(limited)
	case s.contended:
		return fmt.Sprintf("%s between %v and %v, beside the other occurrences, but %s", s.asked(), s.window.start, s.window.end, s.hindrance(limited, s.gauge.Tasks()))
	}
	return fmt.Sprintf("%s between %v and %v, but %s", s.asked(), s.window.start, s.window.end, s.hindrance(limited, s.gauge.Tasks()))
}

var tooLarge = fmt.Sprintf("its bookings would take more than %d KiB to store, or more than %d seats; "+
	"ask for fewer waves, larger gangs or fewer occurrences", MaxStatusBytes>>10, MaxSeats)

func (s *shortfall) describeShortWindow(limited bool) string {
	length := fmt.Sprintf("its window from %v to %v is %v long", s.window.start, s.window.end, s.window.length().duration())
	switch {
	case s.shortest <= s.window.length():
		return fmt.Sprintf("its stages can't all fit side by side, even with nothing else booked: %s, and %v", length, s.pinch(limited))
	case s.gauge.atOnce < s.gauge.Tasks():
		return fmt.Sprintf("it takes at least %v, but %s: %s, and %s", s.shortest.duration(), length, s.asked(), s.hindrance(limited, s.gauge.Tasks()))
	}
	return fmt.Sprintf("it takes at least %v, but %s", s.shortest.duration(), length)
}

func (s *shortfall) asked() string {
	g := s.gauge
	var each []string
	for _, need := range g.size {
		each = append(each, need.Amount.String()+" "+need.Name.Value())
	}
	asked := fmt.Sprintf("stage %d needs %s", g.index, words.Count(g.Tasks(), "task"))
	if len(each) > 0 {
		asked += " of " + strings.Join(each, " and ")
	}
	if g.GangSize() > 1 {
		asked += fmt.Sprintf(", %d at once,", g.GangSize())
	}
	return asked + " for " + g.length.duration().String()
}

func (s *shortfall) pinch(limited bool) pinch {
	if limited && s.limit.ceiling != nil {
		return s.limit
	}
	return s.capacity
}

// hindrance says what keeps some of the stage's tasks from running together.
func (s *shortfall) hindrance(limited bool, tasks int) string {
	g, p := s.gauge, s.pinch(limited)
	pools := map[bool]string{false: "pool ", true: "pools "}[len(g.pools) > 1] + strings.Join(g.PoolNames(), ", ")
	switch {
	case limited && s.blamesAverage():
		a, account := s.overdrawn, s.of.of.account
		return fmt.Sprintf("userAverage lets %s book %v %s of queue %s on average over any %v, and it does not fit in what is left of that",
			account.user.name, shareOf(account.queue.terms.Capacity[a.need.Name.Value()], account.queue.terms.UserAverage, 1),
			a.need.Name.Value(), account.queue.name, a.window.duration())
	case p.lacks(tasks) && (p.rule != poolRoom || g.suited() > 0):
		return p.String()
	case g.suited() == 0:
		return "no worker of " + pools + " takes tasks" + map[bool]string{true: " and matches its selector"}[len(g.Selector) > 0]
	case s.seatable == 0 && g.splitDevice() != "":
		return "its workers hand out " + g.splitDevice() + " only as whole devices"
	case s.seatable < tasks:
		return fmt.Sprintf("the workers' sizes can't hold the tasks: each needs one worker, and the %s of %s that it could use can hold %d at once",
			words.Count(g.suited(), "worker"), pools, s.seatable)
	case p.ceiling == nil:
		return "the workers have no slots free for it"
	}
	return s.crowding() + ", although " + p.String()
}

// crowding is for a stage that has room in total.
func (s *shortfall) crowding() string {
	if len(s.of.of.stages) > 1 && s.of.of.order() != model.AnyStage {
		return "there is no way to fit it on the workers together with the other stages"
	} else if s.gauge.anyWorker(func(w *worker) bool { return w.spec.Slots != nil }) {
		return "the workers' sizes and slots can't hold the tasks beside what is booked on them"
	}
	return "the workers' sizes can't hold the tasks beside what is booked on them"
}

func (g *gauge) anyWorker(is func(*worker) bool) bool {
	return slices.ContainsFunc(g.pools, func(in poolGauge) bool { return slices.ContainsFunc(in.workers, is) })
}

// splitDevice names a resource of which it needs a part of a device, if there is one.
func (g *gauge) splitDevice() string {
	for i, need := range g.size {
		if g.anyWorker(func(w *worker) bool { return w.splitsDevice(g.size[i : i+1]) }) {
			return need.Name.Value()
		}
	}
	return ""
}

func (g *gauge) suited() (workers int) {
	for _, in := range g.pools {
		workers += len(in.workers)
	}
	return workers
}

func (p pinch) String() string {
	if p.rule == queueCapacity && !p.most.positive() {
		return fmt.Sprintf("the reservable capacity of queue %s lists no %s, so none can be booked", p.owner, p.need.Name.Value())
	} else if p.rule == othersMin {
		return fmt.Sprintf("at %v %s leaves %v %s free", p.at, p.name(), p.free, p.need.Name.Value())
	}
	return fmt.Sprintf("at %v %s has %v of its %v %s free", p.at, p.name(), p.free, p.most, p.need.Name.Value())
}

func (c *ceiling) name() string {
	switch c.rule {
	case queueCapacity:
		return "the reservable capacity of queue " + c.owner
	case poolRoom:
		return "pool " + c.pool
	case userShare:
		return "the userMax of " + c.owner
	case queueMax:
		return "the max of queue " + c.owner + " in pool " + c.pool
	case userMax:
		return "the max of user " + c.owner + " in pool " + c.pool
	default:
		return "the min of other queues in pool " + c.pool
	}
}

// name is for messages.
func (o *Occurrence) name() string {
	if o.of.count == 1 {
		return "it"
	}
	return fmt.Sprintf("the occurrence due by %v", o.window.end)
}
