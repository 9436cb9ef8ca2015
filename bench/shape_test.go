package bench_test

import (
	"fmt"
	"slices"
	"strconv"
)

// A shape is a cluster at its start. Workers are numbered from 0, and take the zones in turn.
// Partitions are numbered through all the sets, which share them equally.
type shape struct{ partitions, replicas, workers, sets, zones int }

func (s shape) String() string {
	name := fmt.Sprintf("%dx%d-on-%d", s.partitions, s.replicas, s.workers)
	if s.sets > 1 {
		name += fmt.Sprintf("-in-%d-sets", s.sets)
	}
	return name
}

func (s shape) perSet() int      { return s.partitions / s.sets }
func (s shape) zoneOf(w int) int { return w % s.zones }

func (s shape) zoneName(w int) string { return strconv.Itoa(s.zoneOf(w)) }

// Both sides of a row gain and lose the same workers.
func (s shape) joiner() int { return s.workers }
func (s shape) leaver() int { return s.workers / 2 }

func (s shape) founders() []int {
	workers := make([]int, s.workers)
	for w := range workers {
		workers[w] = w
	}
	return workers
}

// fairShare is the least that a worker holds when loads are even. Shapes with several zones have as
// many replicas as zones, so each zone then holds every partition once.
func (s shape) fairShare(w int, workers []int) int {
	neighbours := 0
	for _, other := range workers {
		if s.zoneOf(other) == s.zoneOf(w) {
			neighbours++
		}
	}
	return s.partitions * s.replicas / s.zones / neighbours
}

// A change is a worker joining or leaving.
type change struct {
	worker int
	joins  bool
}

func joinOf(w int) change  { return change{worker: w, joins: true} }
func leaveOf(w int) change { return change{worker: w} }

// applied leaves its argument as it is.
func (c change) applied(workers []int) []int {
	if c.joins {
		return append(slices.Clone(workers), c.worker)
	}
	return slices.DeleteFunc(slices.Clone(workers), func(w int) bool { return w == c.worker })
}

func workerName(w int) string { return "w" + strconv.Itoa(w) }
func setName(set int) string  { return "s" + strconv.Itoa(set) }

// numberOf undoes workerName and setName.
func numberOf(name string) (int, error) { return strconv.Atoi(name[1:]) }
