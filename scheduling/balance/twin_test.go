package balance_test

import (
	"math"
	"slices"
)

// A score has a part for each thing that matters, most important first.
type score [9]int64

const (
	orphans = iota
	vacancies
	stops
	offPin
	suspects
	crowding
	setBalance
	totalBalance
	moves
)

func of(part int, n int64) (s score) {
	s[part] = n
	return s
}

func (s score) plus(t score, times int64) score {
	for i := range s {
		s[i] += times * t[i]
	}
	return s
}

// twin is a plain minimum-cost flow: every arc is written out, and every unit takes a Bellman-Ford search.
type twin struct {
	nodes int
	arcs  []twinArc // arc i^1 is the reverse of arc i
}

type twinArc struct {
	from, to int
	open     bool
	cost     score
}

const twinSource, twinSink = 0, 1

func newTwin() *twin { return &twin{nodes: 2} }

func (t *twin) node() int {
	t.nodes++
	return t.nodes - 1
}

// A link is arcs of one unit each between two nodes, cheapest first.
type link struct {
	costs []score
	used  int
}

func (t *twin) link(from, to, units int, cost func(n int64) score) *link {
	l := &link{}
	for n := range int64(units) {
		c := cost(n + 1)
		l.costs = append(l.costs, c)
		t.arcs = append(t.arcs, twinArc{from, to, true, c}, twinArc{to, from, false, score{}.plus(c, -1)})
	}
	return l
}

// cheapest is the cost of the cheapest among the largest flows.
func (t *twin) cheapest() (total score) {
	far := of(0, math.MaxInt64)
	for {
		distance, via := slices.Repeat([]score{far}, t.nodes), make([]int, t.nodes)
		distance[twinSource] = score{}
		for improved := true; improved; {
			improved = false
			for i := range t.arcs {
				if a := &t.arcs[i]; a.open && distance[a.from][0] != far[0] {
					if d := distance[a.from].plus(a.cost, 1); slices.Compare(d[:], distance[a.to][:]) < 0 {
						distance[a.to], via[a.to], improved = d, i, true
					}
				}
			}
		}
		if distance[twinSink] == far {
			return total
		}
		total = total.plus(distance[twinSink], 1)
		for n := twinSink; n != twinSource; n = t.arcs[via[n]].from {
			t.arcs[via[n]].open, t.arcs[via[n]^1].open = false, true
		}
	}
}
