package scheduling

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
	"github.com/coordinator/coordinator/scheduling/internal/paging"
)

// A worker's departure changes about one route on each of many pages, so pages are small.
const routesPerPage = 16

type routePage = paging.Page[*set, *partition]

// A routeMark says where a partition's route is written, and what it was.
type routeMark struct {
	page        *routePage
	fingerprint fingerprint
}

func (p *Planner) isRouted(c *handoff.Copy) bool {
	return c.Serving() && p.byID[c.Worker].Address != ""
}

// reroute marks a partition's page if its route has changed, and keeps it on one only while it has a route.
func (p *Planner) reroute(part *partition) {
	fingerprint := p.fingerprint(part)
	mark := &part.route
	if fingerprint == mark.fingerprint && (fingerprint == 0) == (mark.page == nil) {
		return
	}
	if mark.fingerprint = fingerprint; mark.page == nil {
		mark.page = part.set.routes.WithRoom(1, routesPerPage)
		mark.page.Add(part, 1)
	}
	if p.dirtyRoutes.Add(mark.page); fingerprint == 0 {
		mark.page.Remove(part, 1)
		mark.page = nil
	}
}

// routing holds back large batches of routes. Reports come in waves, each of which touches most pages of a large set.
type routing struct {
	dirtyRoutes paging.Changes[*set, *partition]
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
	pages := p.dirtyRoutes.Take()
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
			for _, part := range pg.Items {
				routes = append(routes, p.routeOf(part, &standbys))
			}
			if !yield(model.RoutePage{RoutePageID: model.RoutePageID{Set: pg.Owner.name, Number: int(pg.Number)}, Routes: routes}) {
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
