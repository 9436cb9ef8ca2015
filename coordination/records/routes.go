package records

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// Routes name workers by their positions in the page's list.
type routeRecord struct {
	Header
	Workers []model.Endpoint `json:"workers"`
	Routes  []routeEntry     `json:"routes"`
}

type routeEntry struct {
	Partition string `json:"partition"`
	// If there is a token, the first of the replicas is primary.
	Token    model.Token `json:"token,omitempty"`
	Replicas []int       `json:"replicas"`
}

// EncodeRoutes gives the value of a RoutePage.
func EncodeRoutes(page model.RoutePage) []byte {
	record := routeRecord{Routes: make([]routeEntry, len(page.Routes))}
	positions := map[string]int{}
	var replicas []int
	add := func(e model.Endpoint) {
		at, listed := positions[e.Worker]
		if !listed {
			at, positions[e.Worker] = len(record.Workers), len(record.Workers)
			record.Workers = append(record.Workers, e)
		}
		replicas = append(replicas, at)
	}
	for i, route := range page.Routes {
		first := len(replicas)
		if route.Token != 0 {
			add(route.Primary)
		}
		for _, standby := range route.Standbys {
			add(standby)
		}
		record.Routes[i] = routeEntry{route.Partition, route.Token, replicas[first:]}
	}
	return Encode(&record)
}

// DecodeRoutes reads a RoutePage.
func DecodeRoutes(key Key, value []byte) (model.RoutePage, error) {
	var record routeRecord
	if err := Decode(value, &record); err != nil {
		return model.RoutePage{}, err
	}
	page := model.RoutePage{RoutePageID: model.RoutePageID{Set: key.Name, Number: key.Page}, Routes: make([]model.Route, len(record.Routes))}
	for i, entry := range record.Routes {
		route := model.Route{Partition: entry.Partition}
		for j, at := range entry.Replicas {
			switch {
			case at < 0 || at >= len(record.Workers):
				return model.RoutePage{}, fmt.Errorf("worker %d is not in the page's list", at)
			case j == 0 && entry.Token != 0:
				route.Primary, route.Token = record.Workers[at], entry.Token
			default:
				route.Standbys = append(route.Standbys, record.Workers[at])
			}
		}
		page.Routes[i] = route
	}
	return page, nil
}
