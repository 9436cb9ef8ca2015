package balance_test

import "math"

// twin is a plain minimum-cost flow: every arc is written out, and every unit takes a Bellman-Ford search.
type twin struct {
	nodes int
	arcs  []twinArc // arc i^1 is the reverse of arc i
}

type twinArc struct {
	from, to, room int
	cost           int64
}

const twinSource, twinSink = 0, 1

func newTwin() *twin { return &twin{nodes: 2} }

func (t *twin) node() int {
	t.nodes++
	return t.nodes - 1
}

func (t *twin) arc(from, to, room int, cost int64) {
	t.arcs = append(t.arcs, twinArc{from, to, room, cost}, twinArc{to, from, 0, -cost})
}

// square adds arcs over which n units cost weight × n².
func (t *twin) square(from, to, most int, weight int64) {
	for n := range most {
		t.arc(from, to, 1, weight*int64(2*n+1))
	}
}

// cheapest is the cost of the cheapest among the largest flows.
func (t *twin) cheapest() int64 {
	var total int64
	for {
		distance, via := make([]int64, t.nodes), make([]int, t.nodes)
		for n := 1; n < t.nodes; n++ {
			distance[n] = math.MaxInt64
		}
		for improved := true; improved; {
			improved = false
			for i, a := range t.arcs {
				if a.room > 0 && distance[a.from] != math.MaxInt64 && distance[a.from]+a.cost < distance[a.to] {
					distance[a.to], via[a.to], improved = distance[a.from]+a.cost, i, true
				}
			}
		}
		if distance[twinSink] == math.MaxInt64 {
			return total
		}
		total += distance[twinSink]
		for n := twinSink; n != twinSource; n = t.arcs[via[n]].from {
			t.arcs[via[n]].room--
			t.arcs[via[n]^1].room++
		}
	}
}
