package model

// A RoutePageID names one page of a set's routes.
type RoutePageID struct {
	Set    string
	Number int
}

// A RoutePage says where some of a set's partitions are served. A partition stays on one page while it has a route.
type RoutePage struct {
	RoutePageID
	Routes []Route
}

// A Route lists the ready replicas of a partition whose workers have an address.
type Route struct {
	Partition string
	// Primary is the zero value if no primary is ready.
	Primary Endpoint
	// Token is the primary's.
	Token    Token
	Standbys []Endpoint
}

// An Endpoint is a worker, and the address that it advertises.
type Endpoint struct {
	Worker  string `json:"name"`
	Address string `json:"address"`
}
