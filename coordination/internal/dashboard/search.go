package dashboard

import (
	"cmp"
	"strings"

	"github.com/coordinator/coordinator/coordination/internal/census"
)

type results struct {
	Typed string
	Kinds []*hits
}

// hits are those of one kind. All leads to the rest, if there is a list of them.
type hits struct {
	few[hit]
	Title string
	All   *address
}

type hit struct {
	Link              address
	Name, State, Note string
}

const mostHits = 8

// add puts first a name that is just what was typed, and makes no hit that would be left out.
func (h *hits) add(exact bool, found func() hit) {
	if !exact {
		if h.admits(mostHits) {
			h.Items = append(h.Items, found())
		}
		return
	}
	if h.Items = append([]hit{found()}, h.Items...); len(h.Items) > mostHits {
		h.Items, h.More = h.Items[:mostHits], h.More+1
	}
}

func searchPage(v *view, at address) (page, error) {
	typed, matches := strings.TrimSpace(at.Get("q")), at.matcher()
	p := page{Title: "Search", template: "search", data: results{}}
	reservations, err := v.allReservations()
	calendar, unread := v.bookings()
	if err = cmp.Or(err, unread); err != nil || typed == "" {
		return p, err
	}
	kind := func(title, path string) *hits { return &hits{Title: title, All: new(link(path, "q", typed))} }
	workers, sets, jobs, booked := kind("Workers", "workers"), kind("Partition sets", "sets"), kind("Jobs", "jobs"), kind("Reservations", "reservations")
	partitions, queues := &hits{Title: "Partitions"}, &hits{Title: "Queues"}
	for _, w := range where(v.Workers.All(), func(w *census.Worker) bool { return matchesWorker(matches, w) }) {
		workers.add(w.Name == typed, func() hit { return hit{named("worker", w.Name), w.Name, workerIs(w), holdsOf(w)} })
	}
	for _, s := range v.Sets.All() {
		if matches(s.Name) {
			sets.add(s.Name == typed, func() hit {
				return hit{named("set", s.Name), s.Name, worstOf(s).String(), count(len(s.InOrder), "partition")}
			})
		}
		partitions.addPartitions(s, typed)
	}
	for _, j := range v.Jobs.All() {
		if id := j.ID().String(); matches(id) {
			jobs.add(id == typed || j.Name == typed, func() hit { return hit{named("job", id), id, stateOf(j), j.RunsIn()} })
		}
	}
	for _, name := range where(calendar.Queues.Names(), func(name string) bool { return matches(name) }) {
		queues.add(name == typed, func() hit { return hit{Link: named("queue", name), Name: name} })
	}
	for i := range reservations {
		if r, id := &reservations[i], reservations[i].ID().String(); matches(id) {
			booked.add(id == typed || r.Name == typed, func() hit { return hit{named("reservation", id), id, string(r.State), r.Queue} })
		}
	}
	p.data = results{typed, where([]*hits{workers, sets, jobs, queues, booked, partitions}, func(h *hits) bool { return len(h.Items) > 0 })}
	return p, nil
}

// addPartitions takes SET/NAME or a bare name. A numbered partition must be given in full.
func (h *hits) addPartitions(s *census.Set, typed string) {
	name := strings.TrimPrefix(typed, s.Name+"/")
	add := func(p *census.Partition) {
		h.add(p.Name == name && len(h.Items) < mostHits, func() hit {
			return hit{Link: link("partition", "set", s.Name, "name", p.Name), Name: s.Name + "/" + p.Name, State: p.Health.String()}
		})
	}
	matches := link("", "q", name).matcher()
	if _, numbered := s.Partitions.Number(name); numbered {
		add(s.Partition(name))
	}
	for _, p := range s.InOrder[s.Partitions.Count:] {
		if matches(p.Name) {
			add(p)
		}
	}
}
