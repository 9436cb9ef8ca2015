package records

import (
	"cmp"
	"errors"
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

// Validate checks everything that DecodeRoutes and a client rely on.
func (r routeRecord) Validate() error {
	for _, e := range r.Workers {
		if e.Address == "" {
			return fmt.Errorf("worker %.32q has no address", e.Worker)
		}
		if err := (model.Worker{Name: e.Worker, Address: e.Address}).Validate(); err != nil {
			return fmt.Errorf("worker %.32q: %w", e.Worker, err)
		}
	}
	for _, entry := range r.Routes {
		if err := entry.validate(len(r.Workers)); err != nil {
			return fmt.Errorf("partition %.32q: %w", entry.Partition, err)
		}
	}
	return nil
}

func (e routeEntry) validate(workers int) error {
	if len(e.Replicas) == 0 {
		return errors.New("lists no replica")
	}
	for _, at := range e.Replicas {
		if at < 0 || at >= workers {
			return fmt.Errorf("worker %d is not in the page's list", at)
		}
	}
	return cmp.Or(model.ValidatePartitionName(e.Partition), validateToken(e.Token, maxToken))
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
			if j == 0 && entry.Token != 0 {
				route.Primary, route.Token = record.Workers[at], entry.Token
			} else {
				route.Standbys = append(route.Standbys, record.Workers[at])
			}
		}
		page.Routes[i] = route
	}
	return page, nil
}
