package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/coordinator/coordinator/coordination/internal/census"
)

const (
	zoneLabel = "zone"
	// byPool groups workers by their pool, unless they have a label of that name.
	byPool = "pool"
	// unlabelled stands for the workers that lack the label.
	unlabelled = "(none)"
	// Loads are counted in this many bands, and drawn in half as many shades.
	bands = 10
)

// A scale says how loaded workers are.
type scale struct {
	// typical is what a live worker holds for each unit of its weight.
	typical float64
}

func scaleOf(workers []*census.Worker) scale {
	var held, weight float64
	for _, w := range workers {
		if !w.Gone {
			held, weight = held+float64(w.Replicas+w.Tasks), weight+cmp.Or(w.Weight, 1)
		}
	}
	return scale{held / max(weight, 1e-9)}
}

// A gauge is a worker with its load.
type gauge struct {
	*census.Worker
	// Load is the share that it uses of its fullest limit. For a worker that has no limit, one half stands for the average.
	Load extent
	// times is what it holds over the average, if it has no limit.
	times float64
}

func (s scale) gauge(w *census.Worker) gauge {
	if w.Fullest != "" || s.typical == 0 {
		return gauge{Worker: w, Load: extent(w.Fullness)}
	}
	times := float64(w.Replicas+w.Tasks) / cmp.Or(w.Weight, 1) / s.typical
	return gauge{Worker: w, Load: extent(times / 2), times: times}
}

func (g gauge) band() int { return min(bands-1, int(g.Load*bands)) }

// Shade is from 0 to 4.
func (g gauge) Shade() int { return g.band() / 2 }

// Figure is the load in short, and Basis says what it is of.
func (g gauge) Figure() string {
	if g.Fullest == "" {
		return fmt.Sprintf("%.1f×", g.times)
	}
	return percent(g.Fullness)
}

func (g gauge) Basis() string {
	if g.Fullest == "" {
		return "the average"
	}
	return "of " + g.Fullest
}

var workerStates = []string{"live", "failing", "cordoned", "draining", "leaving", "awaited", "gone"}

func workerIs(w *census.Worker) string {
	switch {
	case w.Awaited:
		return "awaited"
	case w.Gone:
		return "gone"
	case w.Leaving:
		return "leaving"
	case w.Draining:
		return "draining"
	case w.Troubled > 0:
		return "failing"
	case w.Cordoned:
		return "cordoned"
	default:
		return "live"
	}
}

func holdsOf(w *census.Worker) string {
	switch {
	case w.Tasks == 0:
		return count(w.Replicas, "replica")
	case w.Replicas == 0:
		return count(w.Tasks, "task")
	default:
		return count(w.Replicas, "replica") + ", " + count(w.Tasks, "task")
	}
}

func valueOf(w *census.Worker, label string) string {
	if label == byPool && !w.Gone {
		return cmp.Or(w.Labels[label], w.PoolName())
	}
	return cmp.Or(w.Labels[label], unlabelled)
}

// A fleet is workers by the values of one label.
type fleet struct {
	Label string
	Zones few[*zone]
	// Summarised means that there are too many workers to draw each.
	Summarised bool
	// head and tail are what all the names begin and end with, if they are too long for a tile.
	head, tail string
}

// Short is the part of a worker's name that tells it from the others.
func (f fleet) Short(name string) string {
	short := strings.TrimSuffix(strings.TrimPrefix(name, f.head), f.tail)
	if f.head != "" {
		return "…" + short
	}
	return short
}

// sharedEnds are whole parts of the names, between dashes and dots.
func sharedEnds(workers []*census.Worker) (head, tail string) {
	const longestWhole, marks = 7, "-._:@"
	if len(workers) < 2 || !slices.ContainsFunc(workers, func(w *census.Worker) bool { return len(w.Name) > longestWhole }) {
		return "", ""
	}
	first := workers[0].Name
	for at, r := range first {
		if !strings.ContainsRune(marks, r) {
			continue
		}
		if !slices.ContainsFunc(workers, func(w *census.Worker) bool { return !strings.HasPrefix(w.Name, first[:at+1]) }) {
			head = first[:at+1]
		} else if !slices.ContainsFunc(workers, func(w *census.Worker) bool { return !strings.HasSuffix(w.Name, first[at:]) }) {
			return head, first[at:]
		}
	}
	return head, ""
}

// A zone is the workers that have one value of a label.
type zone struct {
	// Name is empty for those that lack the label.
	Name          string
	Link          address
	Workers       []gauge
	Live, Unusual int
	Mean          float64
	// Bands count the live workers by load.
	Bands []band
}

type band struct {
	Link        address
	Range       string
	Count       int
	Shade       int
	Top, Height extent
}

func (s scale) fleet(workers []*census.Worker, label string, mostDrawn, mostZones int) fleet {
	byValue := map[string]*zone{}
	for _, w := range workers {
		value := valueOf(w, label)
		if byValue[value] == nil {
			byValue[value] = &zone{Name: value}
		}
		byValue[value].Workers = append(byValue[value].Workers, s.gauge(w))
	}
	zones := slices.SortedFunc(maps.Values(byValue), func(x, y *zone) int {
		return census.CompareNames(x.Name, y.Name)
	})
	if len(zones) > 0 && zones[0].Name == unlabelled {
		zones = append(zones[1:], zones[0])
	}
	f := fleet{Label: label, Zones: firstOf(mostZones, zones), Summarised: len(workers) > mostDrawn}
	if !f.Summarised {
		f.head, f.tail = sharedEnds(workers)
	}
	for _, z := range f.Zones.Items {
		z.sum(label)
	}
	return f
}

func (z *zone) sum(label string) {
	if z.Link = link("workers", "by", label, "in", z.Name); z.Name == unlabelled {
		z.Name = ""
	}
	var counts [bands]int
	for _, g := range z.Workers {
		if workerIs(g.Worker) != "live" {
			z.Unusual++
		}
		if !g.Gone {
			counts[g.band()]++
			z.Live, z.Mean = z.Live+1, z.Mean+float64(g.Load)
		}
	}
	z.Mean /= float64(max(z.Live, 1))
	const leastSeen = 0.05
	for i, n := range counts {
		b := band{Link: z.Link.With("load", strconv.Itoa(i)), Range: bandRange(i), Count: n, Shade: i / 2}
		if n > 0 {
			b.Height = max(leastSeen, ratio(n, slices.Max(counts[:])))
		}
		b.Top = 1 - b.Height
		z.Bands = append(z.Bands, b)
	}
}

func bandRange(i int) string { return fmt.Sprintf("%d–%d%%", 100*i/bands, 100*(i+1)/bands) }
