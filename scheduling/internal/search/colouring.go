package search

import (
	"math"
	"slices"
)

const (
	colouringTasks = 2048
	// movesPerTask sets the length of the tabu search that each child gets.
	movesPerTask = 40
	// eliteAge is the number of generations after which the best colouring of the ones before is bred from again.
	eliteAge = 10
)

// A painter colours a graph, which is all there is to do where workers are alike and only apart binds. Two colourings
// are crossed both ways, and each child is improved by tabu search, as in the algorithm known as HEAD.
type painter struct {
	*meter
	neighbours [][]int32
	colours    int
	// around and barredUntil have a run of colours for each task: its neighbours that have each, and when it may take each again.
	around, barredUntil []int32
	clashing            bag
}

type colouring struct {
	of      []int
	clashes int
}

func (in *instance) paint(m *meter) finding {
	p := in.newPainter(m)
	if p == nil {
		return finding{}
	}
	s := newState(in, m)
	for t, colour := range p.evolve().of {
		s.at[t] = spot{in.usable[colour], none}
		s.count(in.groupOf[t], s.at[t], 1)
	}
	return finding{placed: s}
}

// newPainter returns nil if there is more to the instance than a graph.
func (in *instance) newPainter(m *meter) *painter {
	tasks := len(in.groupOf)
	other := func(l law) bool { return l.scope != WorkerScope || l.kind != feud && (l.kind != crowd || l.n != 1) }
	if len(in.resources) > 0 || in.slotsBind || tasks > colouringTasks || len(in.usable) > tasks ||
		slices.ContainsFunc(in.laws, other) || len(in.alikeWorkers(m)) != 1 || len(in.usable) < 2 {
		return nil
	}
	p := &painter{meter: m, colours: len(in.usable), neighbours: make([][]int32, tasks), clashing: newBag(tasks)}
	p.around, p.barredUntil = make([]int32, tasks*p.colours), make([]int32, tasks*p.colours)
	seen := newMarks(len(in.groups))
	for t := range tasks {
		p.neighbours[t] = in.neighboursOf(t, &seen, m)
	}
	return p
}

func (in *instance) neighboursOf(t int, seen *marks, m *meter) (neighbours []int32) {
	g := in.groupOf[t]
	seen.reset()
	for _, id := range in.groups[g].laws {
		for _, h := range in.laws[id].groups {
			if m.spend(2); h == g && !in.laws[id].limits(g) || !seen.first(h) {
				continue
			}
			m.spend(in.groups[h].count)
			for u := range in.groups[h].count {
				if u += in.groups[h].firstTask; u != t {
					neighbours = append(neighbours, int32(u))
				}
			}
		}
	}
	return neighbours
}

// evolve returns only with a colouring that has no clashes.
func (p *painter) evolve() colouring {
	parents, elite, older := [2]colouring{p.random(), p.random()}, p.random(), p.random()
	for generation := 1; ; generation++ {
		parents = [2]colouring{p.cross(parents[0], parents[1]), p.cross(parents[1], parents[0])}
		for i := range parents {
			if parents[i] = p.improve(parents[i].of, int32(movesPerTask*len(p.neighbours))); parents[i].clashes == 0 {
				return parents[i]
			} else if parents[i].clashes < elite.clashes {
				elite = parents[i]
			}
		}
		if generation%eliteAge == 0 {
			parents[0], older, elite = older, elite, p.random()
		}
		if p.alike(parents[0], parents[1]) {
			parents, elite, older = [2]colouring{p.random(), p.random()}, p.random(), p.random()
		}
	}
}

func (p *painter) random() colouring {
	c := colouring{make([]int, len(p.neighbours)), math.MaxInt}
	for t := range c.of {
		c.of[t] = p.rng.IntN(p.colours)
	}
	return c
}

// alike reports whether two colourings are nearly the same but for the names of the colours.
func (p *painter) alike(a, b colouring) bool {
	p.spend(len(a.of) + p.colours*p.colours)
	shared, same := make([]int, p.colours*p.colours), 0
	for t := range a.of {
		shared[a.of[t]*p.colours+b.of[t]]++
	}
	for counts := range slices.Chunk(shared, p.colours) {
		same += slices.Max(counts)
	}
	return same*100 >= len(a.of)*99
}

// cross takes the largest class that is left from each parent in turn.
func (p *painter) cross(a, b colouring) colouring {
	child, given, sizes := p.random(), make([]bool, len(a.of)), make([]int, p.colours)
	for colour := range p.colours {
		p.spend(2 * len(given))
		clear(sizes)
		for t, c := range a.of {
			if !given[t] {
				sizes[c]++
			}
		}
		offset := p.rng.IntN(p.colours)
		largest := (offset + slices.Index(append(sizes[offset:], sizes[:offset]...), slices.Max(sizes))) % p.colours
		for t, c := range a.of {
			if c == largest && !given[t] {
				child.of[t], given[t] = colour, true
			}
		}
		a, b = b, a
	}
	return child
}

// improve returns the latest of the best colourings that a tabu search passes.
func (p *painter) improve(of []int, moves int32) colouring {
	clashes := p.survey(of)
	best := colouring{slices.Clone(of), clashes}
	for now := int32(1); now <= moves && clashes > 0; now++ {
		t, colour, change := p.bestMove(of, now, int32(best.clashes-clashes))
		if t == none {
			continue
		}
		p.barredUntil[t*p.colours+of[t]] = now + int32(p.rng.IntN(10)+len(p.clashing.items)*6/10)
		p.recolour(of, t, colour)
		if clashes += change; clashes <= best.clashes {
			best.clashes = clashes
			copy(best.of, of)
		}
	}
	return best
}

func (p *painter) survey(of []int) (clashes int) {
	clear(p.around)
	clear(p.barredUntil)
	for t, neighbours := range p.neighbours {
		p.spend(len(neighbours) + p.colours/4)
		for _, u := range neighbours {
			p.around[t*p.colours+of[u]]++
		}
		clashes += int(p.around[t*p.colours+of[t]])
		p.review(t, of[t])
	}
	return clashes / 2
}

func (p *painter) review(t, colour int) {
	if p.around[t*p.colours+colour] > 0 {
		p.clashing.add(t)
	} else {
		p.clashing.remove(t)
	}
}

// bestMove allows one that is barred only if its change is below record.
func (p *painter) bestMove(of []int, now, record int32) (task, colour, change int) {
	p.spend(16 + len(p.clashing.items)*(4+p.colours/3))
	task, least, ties := none, int32(math.MaxInt32), 0
	for _, t := range p.clashing.items {
		around, barred := p.around[t*p.colours:][:p.colours], p.barredUntil[t*p.colours:][:p.colours]
		own := around[of[t]]
		for c, n := range around {
			if n -= own; n > least || c == of[t] || barred[c] >= now && n >= record {
				continue
			} else if n < least {
				least, ties = n, 0
			}
			if ties++; ties == 1 || p.rng.IntN(ties) == 0 {
				task, colour = t, c
			}
		}
	}
	return task, colour, int(least)
}

func (p *painter) recolour(of []int, t, colour int) {
	p.spend(len(p.neighbours[t]) * 2 / 3)
	p.backtracks++
	was, around, colours := of[t], p.around, p.colours
	of[t] = colour
	for _, u := range p.neighbours[t] {
		row := int(u) * colours
		around[row+was]--
		around[row+colour]++
		if own := of[u]; own == was || own == colour {
			p.review(int(u), own)
		}
	}
	p.review(t, colour)
}
