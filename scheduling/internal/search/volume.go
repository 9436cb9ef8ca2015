package search

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/coordinator/coordinator/internal/words"
)

// The bounds by volume are tried on this many domains at most, and at about this many sizes.
const (
	volumeDomains = 256
	volumeSizes   = 256
)

func (c *counter) demandOf(groups []int, r int) (demand float64) {
	c.spend(len(groups))
	for _, g := range groups {
		demand += float64(c.size(g)[r]) * float64(c.groups[g].count)
	}
	return demand
}

// shortage compares what some groups need with what some workers have.
func (c *counter) shortage(groups, workers []int) string {
	for r, res := range c.resources {
		c.spend(len(workers))
		supply := 0.0
		for _, w := range workers {
			supply += float64(c.room(w)[r])
		}
		if demand := c.demandOf(groups, r); exceeds(demand, supply) {
			return fmt.Sprintf("%s need %s, and the %s can give them %s",
				c.tasks(groups...), res.amount(demand), words.Count(len(workers), "eligible worker"), res.amount(supply))
		}
	}
	return ""
}

// confined tries a bound on all the groups, and then on those that are confined to each domain.
func (c *counter) confined(domains int, bound func(groups, workers []int) string) string {
	proof := bound(c.active, c.usable)
	for _, d := range c.domains[:min(len(c.domains), domains)] {
		if proof != "" || len(d.workers) == len(c.usable) {
			continue
		}
		c.spend(len(c.domains)*len(d.bitset) + len(c.active))
		inside := make([]bool, len(c.domains))
		for _, other := range c.domains {
			inside[other.id] = other.common(d.bitset) == len(other.workers)
		}
		proof = bound(slices.DeleteFunc(slices.Clone(c.active), func(g int) bool { return !inside[c.groups[g].domain.id] }), d.workers)
	}
	return proof
}

func (c *counter) volume() string { return c.confined(volumeDomains, c.shortage) }

func (c *counter) largeTasks() string {
	return c.confined(volumeDomains/16, func(groups, workers []int) string {
		for r, res := range c.resources {
			if res.demand >= exact {
				continue
			} else if proof := c.newLadder(groups, workers, r).refute(); proof != "" {
				return proof
			}
		}
		return ""
	})
}

// A ladder is some groups and workers, in ascending order of one resource.
type ladder struct {
	*counter
	resource
	groups []int
	sizes  []float64
	// counts and volumes sum the groups before each position, and supplies the rooms.
	counts, volumes []float64
	rooms, supplies []float64
}

func (c *counter) newLadder(groups, workers []int, r int) *ladder {
	c.spend(24 * (len(groups) + len(workers)))
	l := &ladder{counter: c, resource: c.resources[r], counts: []float64{0}, volumes: []float64{0}, supplies: []float64{0}}
	l.groups = slices.DeleteFunc(slices.Clone(groups), func(g int) bool { return c.size(g)[r] == 0 })
	slices.SortFunc(l.groups, func(g, h int) int { return cmp.Or(cmp.Compare(c.size(g)[r], c.size(h)[r]), cmp.Compare(g, h)) })
	for i, g := range l.groups {
		size, count := float64(c.size(g)[r]), float64(c.groups[g].count)
		l.sizes, l.counts, l.volumes = append(l.sizes, size), append(l.counts, l.counts[i]+count), append(l.volumes, l.volumes[i]+size*count)
	}
	for _, w := range workers {
		l.rooms = append(l.rooms, min(float64(c.room(w)[r]), l.demand))
	}
	slices.Sort(l.rooms)
	for i, room := range l.rooms {
		l.supplies = append(l.supplies, l.supplies[i]+room)
	}
	return l
}

// refute leaves out ever more of the small tasks, since without them the rest may be seen not to fit.
func (l *ladder) refute() string {
	if len(l.rooms) == 0 || l.supplies[len(l.rooms)] >= exact {
		return ""
	}
	rungs := slices.Compact(slices.Clone(l.sizes))
	for i := 0; i < len(rungs); i += 1 + len(rungs)/volumeSizes {
		from := sort.SearchFloat64s(l.sizes, rungs[i])
		if proof := cmp.Or(l.byCount(from), l.byVolume(from)); proof != "" {
			return proof
		}
	}
	return ""
}

// byCount gives each worker as many as it could take of the smallest tasks from a position on.
func (l *ladder) byCount(from int) string {
	tasks, seats, end := l.counts[len(l.sizes)]-l.counts[from], 0.0, len(l.rooms)
	for end > 0 && seats < tasks {
		l.spend(24)
		room := l.rooms[end-1]
		start := sort.SearchFloat64s(l.rooms, room)
		whole := sort.SearchFloat64s(l.volumes, l.volumes[from]+room+1) - 1
		each := l.counts[whole] - l.counts[from]
		if whole < len(l.sizes) {
			each += float64(int64(l.volumes[from]+room-l.volumes[whole]) / int64(l.sizes[whole]))
		}
		seats, end = seats+each*float64(end-start), start
	}
	if seats >= tasks {
		return ""
	}
	return fmt.Sprintf("%s need at least %s each, and the %s can take only %.0f that large",
		l.tasks(l.groups[from:]...), l.amount(l.sizes[from]), words.Count(len(l.rooms), "eligible worker"), seats)
}

// byVolume counts only the workers that can take a task from a position on. A task too large to share
// with any of those uses up a worker, at best one of the smallest.
func (l *ladder) byVolume(from int) string {
	l.spend(24)
	least, workers := l.sizes[from], len(l.rooms)
	giants := max(from, sort.SearchFloat64s(l.sizes, l.rooms[workers-1]-least+1))
	lost := int(l.counts[len(l.sizes)] - l.counts[giants])
	first := min(workers, sort.SearchFloat64s(l.rooms, least)+lost)
	demand, supply := l.volumes[giants]-l.volumes[from], l.supplies[workers]-l.supplies[first]
	if demand <= supply {
		return ""
	}
	proof := fmt.Sprintf("%s need %s, at least %s each, and the workers with that much free can give them %s",
		l.tasks(l.groups[from:giants]...), l.amount(demand), l.amount(least), l.amount(supply))
	if lost > 0 {
		proof += fmt.Sprintf(" once %s, too large to share with them, have a worker each", l.tasks(l.groups[giants:]...))
	}
	return proof
}
