package balance_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

// A load is so much cpu and memory, in so many replicas.
type load [3]int

func (l load) plus(m load, times int) load {
	return load{l[0] + times*m[0], l[1] + times*m[1], l[2] + times*m[2]}
}

func (l load) within(m load) bool { return l[0] <= m[0] && l[1] <= m[1] && l[2] <= m[2] }

func (l load) resources() model.Resources {
	return model.Resources{"cpu": model.Amount(l[0]), "memory": model.Amount(l[1])}
}

// A yard is workers that are nearly full, and sets of one partition each.
type yard struct {
	workers []yardWorker
	sets    []yardSet
	// balanced has the sets balanced by count. Otherwise any balance will do, so that replicas move only for room.
	balanced bool
}

type yardWorker struct {
	room          load
	zone          int
	ssd, cordoned bool
}

type yardSet struct {
	size        load
	ssd, spread bool
	pins        []balance.Worker
}

// A seating has each set's seats.
type seating [][]balance.Worker

func (s seating) clone() (c seating) {
	for _, seats := range s {
		c = append(c, slices.Clone(seats))
	}
	return c
}

func (s seating) vacancies() (n int) {
	for _, seats := range s {
		n += len(seats) - len(seated(seats...))
	}
	return n
}

// randomYard seats its first sets anywhere, and gives the workers little more than they need. The rest have no seats.
func randomYard(seed uint64, workers, running, waiting int) (*yard, seating) {
	n := rand.New(rand.NewPCG(seed, 6)).IntN
	y, plain := &yard{workers: make([]yardWorker, workers)}, n(3) == 0
	sometimes := func(oneIn int) bool { return !plain && n(oneIn) == 0 }
	for w := range y.workers {
		y.workers[w] = yardWorker{room: load{n(7), n(7), 100}, zone: n(2), ssd: !sometimes(4), cordoned: sometimes(10)}
		if sometimes(4) {
			y.workers[w].room[2] = n(2)
		}
	}
	var seats seating
	for i := range running + waiting {
		s := yardSet{size: load{1 + n(6), n(6) * int(yes(!plain)), 1}, spread: sometimes(2)}
		first, holders := n(workers), []balance.Worker{balance.Nobody}
		if sometimes(4) && (i < running || waiting > 1) {
			holders = append(holders, balance.Nobody)
		}
		if s.ssd = sometimes(4); i >= running {
			s.size[0] += 3
		}
		for number := 0; i < running && number < len(holders); number++ {
			w := &y.workers[(first+number)%workers]
			holders[number], w.room, s.ssd = balance.Worker((first+number)%workers), w.room.plus(s.size, 1), s.ssd && w.ssd
		}
		if i < running && sometimes(6) {
			s.pins = holders[:1]
		}
		y.sets, seats = append(y.sets, s), append(seats, slices.Clone(holders))
	}
	return y, seats
}

// stages gives a fresh balancer the first sets, and returns each answer that it gives until it has no more to do.
func (y *yard) stages(before seating) (stages []seating) {
	b := balance.New()
	for w, spec := range slices.Backward(y.workers) {
		id := balance.Worker(w)
		b.PutWorker(id, &model.Worker{Name: workerName(id), Capacity: spec.room.resources(), MaxReplicas: &spec.room[2], Cordoned: spec.cordoned})
	}
	sets := make([]*balance.Set, len(before))
	for i, s := range y.sets[:len(before)] {
		rules := balance.Rules{Key: fmt.Sprint(s.size, s.ssd, s.spread), Resources: s.size.resources()}
		rules.Admits = func(w balance.Worker) bool { return !s.ssd || y.workers[w].ssd }
		if s.spread {
			rules.Zone = func(w balance.Worker) string { return fmt.Sprint(y.workers[w].zone) }
		}
		sets[i] = b.AddSet(fmt.Sprint("s", i), rules, 1, len(before[i]))
		sets[i].Put(0, balance.Partition{Replicas: len(before[i]), Seats: before[i], Primary: before[i][0]})
		if !y.balanced {
			sets[i].Weigh([]float64{1}, 1e9)
		}
		for _, w := range s.pins {
			sets[i].Pin(0, w)
		}
	}
	for again := true; again; again = b.Resume() {
		b.Solve()
		var after seating
		for _, s := range sets {
			after = append(after, slices.Clone(s.Seats(0)))
		}
		stages = append(stages, after)
	}
	return stages
}

func (y *yard) solve(before seating) seating {
	stages := y.stages(before)
	return stages[len(stages)-1]
}

type trip struct {
	from, to balance.Worker
	size     load
}

// trips pairs the workers that a set leaves with those that it comes to. A replica that only stops is left out of used.
func (y *yard) trips(before, after seating) (trips []trip, used []load) {
	used = make([]load, len(y.workers))
	for i, s := range y.sets {
		for number, w := range after[i] {
			from := w
			if w != balance.Nobody && !slices.Contains(before[i], w) {
				for from = before[i][number]; from != balance.Nobody && slices.Contains(after[i], from); {
					from = before[i][slices.Index(after[i], from)]
				}
				trips = append(trips, trip{from, w, s.size})
			}
			if from != balance.Nobody {
				used[from] = used[from].plus(s.size, 1)
			}
		}
	}
	return trips, used
}

// canBeCarriedOut tries every order in which the trips could begin, each as soon as its target has room.
func (y *yard) canBeCarriedOut(before, after seating) bool {
	trips, atFirst := y.trips(before, after)
	reached := make([]bool, 1<<len(trips))
	reached[0] = true
	for done := range len(reached) - 1 {
		used, stuck := slices.Clone(atFirst), reached[done]
		for i, t := range trips {
			if used[t.to] = used[t.to].plus(t.size, done>>i&1); t.from != balance.Nobody {
				used[t.from] = used[t.from].plus(t.size, -(done >> i & 1))
			}
		}
		for i, t := range trips {
			if reached[done] && done>>i&1 == 0 && used[t.to].plus(t.size, 1).within(y.workers[t.to].room) {
				reached[done|1<<i], stuck = true, false
			}
		}
		if stuck {
			return false
		}
	}
	return true
}

func (y *yard) allows(set int, w balance.Worker, before seating) bool {
	return slices.Contains(before[set], w) || !y.workers[w].cordoned && (!y.sets[set].ssd || y.workers[w].ssd)
}

// everySeating yields each that fills every seat within the hard rules.
func (y *yard) everySeating(before seating, yield func(seating)) {
	after, used := before.clone(), make([]load, len(y.workers))
	var fill func(set, number int)
	fill = func(set, number int) {
		if set == len(after) {
			yield(after)
			return
		} else if number == len(after[set]) {
			fill(set+1, 0)
			return
		}
		for w := range balance.Worker(len(y.workers)) {
			was := used[w]
			if used[w] = was.plus(y.sets[set].size, 1); used[w].within(y.workers[w].room) && y.allows(set, w, before) && (number == 0 || w > after[set][number-1]) {
				after[set][number] = w
				fill(set, number+1)
			}
			used[w] = was
		}
	}
	fill(0, 0)
}

// harm counts the sets that lose their pins, and then those that lose their spread.
func (y *yard) harm(before, after seating) (harm int) {
	of := func(s yardSet, seats []balance.Worker) int64 {
		crowded := s.spread && len(seats) == 2 && y.workers[seats[0]].zone == y.workers[seats[1]].zone
		return 10*yes(len(s.pins) > 0 && !slices.Contains(seats, s.pins[0])) + yes(crowded)
	}
	for i, s := range y.sets {
		harm += int(max(0, of(s, seated(after[i]...))-of(s, seated(before[i]...))))
	}
	return harm
}

// toll gives the harm, the moves and their size. A size is the largest part of what the fleet has of any resource.
func (y *yard) toll(before, after seating) []int {
	var supply load
	for _, w := range y.workers {
		supply = supply.plus(w.room, 1)
	}
	toll := []int{y.harm(before, after), 0, 0}
	trips, _ := y.trips(before, after)
	for _, t := range trips {
		if t.from != balance.Nobody {
			toll[1], toll[2] = toll[1]+1, toll[2]+max(t.size[0]*max(supply[1], 1), t.size[1]*supply[0])
		}
	}
	return toll
}
