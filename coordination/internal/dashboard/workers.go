package dashboard

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/internal/census"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

type workerList struct {
	At                     address
	Fleet                  fleet
	Labels, States, Orders []choice
	// Narrowed has a link that lifts each filter.
	Narrowed []choice
	Rows     sheet[gauge]
}

func workersPage(v *view, at address) (page, error) {
	const mostDrawn, mostZones = 240, 24
	all, label, matches := v.Workers.All(), cmp.Or(at.Get("by"), zoneLabel), at.matcher()
	s, band, states := scaleOf(all), at.number("load", -1, -1, bands-1), map[string]int{}
	workers := where(all, func(w *census.Worker) bool {
		if in := at.Get("in"); in != "" && valueOf(w, label) != in || band >= 0 && (w.Gone || s.gauge(w).band() != band) || !matchesWorker(matches, w) {
			return false
		}
		states[workerIs(w)]++
		return at.Get("state") == "" || workerIs(w) == at.Get("state")
	})
	order := cmp.Or(at.Get("order"), "name")
	list := workerList{
		At: at, Fleet: s.fleet(workers, label, mostDrawn, mostZones), Labels: at.With("in", "").choices("by", label, commonLabels(all)),
		States: at.filters("state", workerStates, states), Orders: at.choices("order", order, []string{"name", "load"}),
	}
	if in := at.Get("in"); in == unlabelled {
		list.Narrowed = append(list.Narrowed, choice{Label: "no " + label, Link: at.With("in", "")})
	} else if in != "" {
		list.Narrowed = append(list.Narrowed, choice{Label: label + " " + in, Link: at.With("in", "")})
	}
	if band >= 0 {
		list.Narrowed = append(list.Narrowed, choice{Label: "load " + bandRange(band), Link: at.With("load", "")})
	}
	gauges := make([]gauge, len(workers))
	for i, w := range workers {
		gauges[i] = s.gauge(w)
	}
	if order == "load" {
		slices.SortStableFunc(gauges, func(x, y gauge) int { return cmp.Compare(y.Load, x.Load) })
	}
	list.Rows = paginate(at, "page", rowsPerPage, gauges)
	return page{Title: "Workers", template: "workers", Section: "workers", data: list}, nil
}

func matchesWorker(matches func(...string) bool, w *census.Worker) bool {
	if matches(w.Name, w.Address) {
		return true
	}
	for key, value := range w.Labels {
		if matches(key + "=" + value) {
			return true
		}
	}
	return false
}

// commonLabels lists those that workers can be grouped by.
func commonLabels(workers []*census.Worker) []string {
	const most = 6
	counts := map[string]int{zoneLabel: 2 * len(workers), byPool: len(workers)}
	for _, w := range workers {
		for label := range w.Labels {
			counts[label]++
		}
	}
	return firstOf(most, slices.SortedFunc(maps.Keys(counts), func(x, y string) int { return cmp.Or(counts[y]-counts[x], cmp.Compare(x, y)) })).Items
}

type workerDetail struct {
	gauge
	Limits      []limit
	ReplicaRows sheet[*census.Replica]
	TaskRows    sheet[*census.Task]
	// Why is nil for a worker in full service.
	Why *answer[admin.WorkerExplanation]
}

// A limit is one of a worker's, with how much of it is used.
type limit struct {
	Name, Used, Most string
	Share            extent
}

func workerPage(v *view, at address) (page, error) {
	p, w := page{Title: at.Get("name"), template: "worker", Section: "workers", About: model.KindWorker.Named(at.Get("name"))}, v.Workers.Get(at.Get("name"))
	if w == nil {
		return p, missing("worker", at.Get("name"))
	}
	detail := workerDetail{
		gauge: scaleOf(v.Workers.All()).gauge(w), Limits: limitsOf(w),
		ReplicaRows: paginate(at, "page", rowsPerPage, w.HeldReplicas()), TaskRows: paginate(at, "tasks", rowsPerPage, w.HeldTasks()),
	}
	if workerIs(w) != "live" {
		detail.Why = new(v.explainWorker(w.Name))
	}
	p.data = detail
	return p, nil
}

func limitsOf(w *census.Worker) (limits []limit) {
	for _, name := range slices.Sorted(maps.Keys(w.Capacity)) {
		used, most := model.TotalOf(w.Used[name], 1), model.TotalOf(w.Capacity[name], 1)
		limits = append(limits, limit{name, used.Readable(), most.Readable(), ratio(used.Float(), most.Float())})
	}
	if most := w.MaxReplicas; most != nil {
		limits = append(limits, limit{"replicas", words.Number(w.Replicas), words.Number(*most), ratio(w.Replicas, *most)})
	}
	if most := w.Slots; most != nil {
		limits = append(limits, limit{"slots", words.Number(w.SlotsUsed), words.Number(*most), ratio(w.SlotsUsed, *most)})
	}
	return limits
}
