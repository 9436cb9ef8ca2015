package scheduling

import (
	"cmp"
	"hash/maphash"
	"iter"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A worker's departure changes about one route on each of many pages, so pages are small.
const routesPerPage = 16

// A routeBook is a set's pages of routes.
type routeBook struct {
	pages         []*routePage
	firstWithRoom int
}

type routePage struct {
	model.RoutePageID
	partitions []*partition
	dirty      bool
}

// A routeMark says where a partition's route is written, and what it was.
type routeMark struct {
	page        *routePage
	fingerprint fingerprint
}

func (s *set) routePage(number int) *routePage {
	for b := &s.routes; len(b.pages) <= number; {
		b.pages = append(b.pages, &routePage{RoutePageID: model.RoutePageID{Set: s.name, Number: len(b.pages)}})
	}
	return s.routes.pages[number]
}

func (p *Planner) isRouted(c *handoff.Copy) bool {
	return c.Serving() && p.byID[c.Worker].Address != ""
}

// A fingerprint tells routes apart by what is written of them. It is the sum of its endpoints', and 0 for no route.
type fingerprint uint64

func fingerprintOf(route *model.Route) (sum fingerprint) {
	if route.Token != 0 {
		sum = endpointPrint(route.Primary).leading(route.Token)
	}
	for _, standby := range route.Standbys {
		sum += endpointPrint(standby)
	}
	return sum
}

func (p *Planner) fingerprint(part *partition) (sum fingerprint) {
	for i := range part.copies {
		switch c := &part.copies[i]; {
		case !p.isRouted(c):
		case c.Primary && c.Acknowledged():
			sum += p.byID[c.Worker].endpoint.leading(c.Token)
		default:
			sum += p.byID[c.Worker].endpoint
		}
	}
	return sum
}

// No plan rests on the value of a fingerprint, so its seed may differ from run to run.
var fingerprintSeed = maphash.MakeSeed()

func endpointPrint(e model.Endpoint) fingerprint {
	return fingerprint(maphash.Comparable(fingerprintSeed, e))
}

func (f fingerprint) leading(token model.Token) fingerprint {
	return fingerprint(maphash.Comparable(fingerprintSeed, [...]uint64{uint64(f), uint64(token)}))
}

// reroute marks a partition's page if its route has changed, and keeps it on one only while it has a route.
func (p *Planner) reroute(part *partition) {
	fingerprint := p.fingerprint(part)
	mark, book := &part.route, &part.set.routes
	if fingerprint == mark.fingerprint && (fingerprint == 0) == (mark.page == nil) {
		return
	}
	if mark.fingerprint = fingerprint; mark.page == nil {
		for len(part.set.routePage(book.firstWithRoom).partitions) >= routesPerPage {
			book.firstWithRoom++
		}
		mark.page = book.pages[book.firstWithRoom]
		mark.page.partitions = append(mark.page.partitions, part)
	}
	if p.touchRoutes(mark.page); fingerprint == 0 {
		at := slices.Index(mark.page.partitions, part)
		mark.page.partitions = slices.Delete(mark.page.partitions, at, at+1)
		book.firstWithRoom, mark.page = min(book.firstWithRoom, mark.page.Number), nil
	}
}

func (p *Planner) touchRoutes(pg *routePage) {
	if !pg.dirty {
		pg.dirty = true
		p.dirtyRoutes = append(p.dirtyRoutes, pg)
	}
}

// routing holds back large batches of routes. Reports come in waves, each of which touches most pages of a large set.
type routing struct {
	dirtyRoutes []*routePage
	routesDue   time.Time // of those
	mustRoute   bool
	restUntil   time.Time // after the last batch
}

const (
	promptRoutePages = 256
	routeDelay       = 25 * time.Millisecond
	restPerRoutePage = 100 * time.Microsecond
)

// flushRoutes returns the pages to write now, or else when to call it again.
func (p *Planner) flushRoutes(all bool) (iter.Seq[model.RoutePage], time.Time) {
	if len(p.dirtyRoutes) > promptRoutePages && !all {
		if p.routesDue.IsZero() {
			p.routesDue = slices.MaxFunc([]time.Time{p.now.Add(routeDelay), p.restUntil}, time.Time.Compare)
		}
		if p.now.Before(p.routesDue) {
			return p.routePages(nil), p.routesDue
		}
	}
	pages := lists.Take(&p.dirtyRoutes)
	for _, pg := range pages {
		pg.dirty = false
	}
	if p.routesDue = (time.Time{}); len(pages) > promptRoutePages {
		p.restUntil = p.now.Add(restPerRoutePage * time.Duration(len(pages)))
	}
	return p.routePages(pages), time.Time{}
}

func (p *Planner) routePages(pages []*routePage) iter.Seq[model.RoutePage] {
	return func(yield func(model.RoutePage) bool) {
		var (
			routes   []model.Route
			standbys []model.Endpoint
		)
		for _, pg := range pages {
			routes, standbys = routes[:0], standbys[:0]
			for _, part := range pg.partitions {
				routes = append(routes, p.routeOf(part, &standbys))
			}
			if !yield(model.RoutePage{RoutePageID: pg.RoutePageID, Routes: routes}) {
				return
			}
		}
	}
}

func (p *Planner) routeOf(part *partition, standbys *[]model.Endpoint) model.Route {
	route, first := model.Route{Partition: part.name}, len(*standbys)
	for i := range part.copies {
		c := &part.copies[i]
		if !p.isRouted(c) {
			continue
		}
		endpoint := model.Endpoint{Worker: p.byID[c.Worker].Name, Address: p.byID[c.Worker].Address}
		if c.Primary && c.Acknowledged() {
			route.Primary, route.Token = endpoint, c.Token
		} else {
			*standbys = append(*standbys, endpoint)
		}
	}
	route.Standbys = slices.Clip((*standbys)[first:])
	slices.SortFunc(route.Standbys, func(x, y model.Endpoint) int { return cmp.Compare(x.Worker, y.Worker) })
	return route
}
