package metrics

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/internal/series"
	"github.com/coordinator/coordinator/model"
)

// For each kind of trouble, so many sets are named, those with the most first.
const maxTroubledSets = 20

var (
	workers     = family.Gauge("workers", "Registered workers.", "state")
	sets        = family.Gauge("partition_sets", "Partition sets.")
	wanted      = family.Gauge("wanted_replicas", "The replicas that all sets ask for.")
	replicas    = family.Gauge("replicas", "Replicas that have been granted, or are kept for a worker.", "state")
	moving      = family.Gauge("moving_replicas", "Replicas whose place another worker is taking.")
	troubled    = family.Gauge("troubled_replicas", "Replicas that have no worker, whose handler has failed lately, or whose handler will not stop.", "trouble")
	setTroubled = family.Gauge("set_troubled_replicas", "The same, for the sets that have the most.", "set", "trouble")
)

type workerState string

const (
	active   workerState = "active"
	cordoned workerState = "cordoned"
	draining workerState = "draining"
	leaving  workerState = "leaving"
)

func stateOf(w model.Worker) workerState {
	switch {
	case w.Leaving:
		return leaving
	case w.Draining:
		return draining
	case w.Cordoned:
		return cordoned
	default:
		return active
	}
}

func (c *census) collectWorkers(out series.Out) {
	counts := map[workerState]int{}
	for name, state := range c.workers {
		if restriction, restricted := c.restrictions[name]; restricted {
			state = stateOf(model.Worker{Leaving: state == leaving, Draining: state == draining, Cordoned: state == cordoned}.Under(restriction))
		}
		counts[state]++
	}
	collectEach(out, workers, counts, active, cordoned, draining, leaving)
}

func (c *census) collectSets(out series.Out) {
	var all model.SetStatus
	for _, status := range c.sets {
		all.Add(status.Counts)
		all.Replicas += status.Replicas
	}
	out.Count(sets, len(c.sets))
	out.Count(wanted, all.Replicas)
	out.Count(moving, all.Moving)
	for state, count := range map[string]int{"starting": all.Starting, "ready": all.Ready, "stopping": all.Stopping, "parked": all.Parked} {
		out.Count(replicas, count, state)
	}
	c.collectTrouble(out, "unplaced", func(n model.Counts) int { return n.Unplaced })
	c.collectTrouble(out, "failing", func(n model.Counts) int { return n.Failing })
	c.collectTrouble(out, "stuck", func(n model.Counts) int { return n.Stuck })
}

func (c *census) collectTrouble(out series.Out, trouble string, count func(model.Counts) int) {
	type set struct {
		name     string
		replicas int
	}
	var (
		worst []set
		total int
	)
	for name, status := range c.sets {
		if n := count(status.Counts); n > 0 {
			worst, total = append(worst, set{name, n}), total+n
		}
	}
	out.Count(troubled, total, trouble)
	slices.SortFunc(worst, func(x, y set) int { return cmp.Or(cmp.Compare(y.replicas, x.replicas), cmp.Compare(x.name, y.name)) })
	for _, s := range worst[:min(len(worst), maxTroubledSets)] {
		out.Count(setTroubled, s.replicas, s.name, trouble)
	}
}
