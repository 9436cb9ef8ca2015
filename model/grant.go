package model

import "slices"

// A PartitionID names a partition among all sets.
type PartitionID struct {
	Set       string
	Partition string
}

// Terms say on what terms a worker has a replica. Grants state them and reports echo them.
type Terms struct {
	Set            string      `json:"set"`
	SetIncarnation Incarnation `json:"setIncarnation"`
	Replica        int         `json:"replica"`
	Role           Role        `json:"role"`
	Token          Token       `json:"token"`
}

// A Grant is the leader's word on one replica.
type Grant struct {
	Terms
	Partition string `json:"-"`
	// Demoted marks a standby that was primary and has not acknowledged the change yet.
	Demoted bool `json:"demoted,omitempty"`
	// Withdrawn is the token of the page that first told the worker to stop the replica.
	Withdrawn Token `json:"withdrawn,omitempty"`
	// Deleted marks a replica withdrawn because its set no longer asks for it.
	Deleted bool `json:"deleted,omitempty"`
	// MovingTo is the worker that takes this replica's place.
	MovingTo string `json:"movingTo,omitempty"`
	// Parked marks a withdrawn replica that is kept for its worker, which is expected back.
	Parked bool `json:"parked,omitempty"`
	// Voluntary says why the replica counts against a limit on starts, until it is first ready.
	Voluntary Errand `json:"voluntary,omitempty"`
	// KeepServing lets the handler run on while the lease is in doubt. It may change under the same token.
	KeepServing bool `json:"keepServing,omitempty"`
	// Params change only with the token, and the handler is then restarted.
	Params Params `json:"params,omitzero"`
	// Origin is set if the replica has taken another's place or role. It asks nothing of the worker.
	Origin Origin `json:"origin,omitzero"`
}

// An Errand is a reason to start a replica that could have waited.
type Errand uint8

// The zero Errand is none.
const (
	Move   Errand = iota + 1
	Update        // of params
	Repair        // after an outage
)

var errands = [...]string{Move: "move", Update: "update", Repair: "repair"}

// MarshalText writes the errand's name.
func (e Errand) MarshalText() ([]byte, error) { return []byte(errands[e]), nil }

// UnmarshalText takes a name that it does not know for none.
func (e *Errand) UnmarshalText(text []byte) error {
	*e = Errand(max(0, slices.Index(errands[:], string(text))))
	return nil
}

// A Holding is a worker's word on one replica: the terms that it runs under, and how it is doing.
type Holding struct {
	Terms
	Partition string `json:"-"`
	State     State  `json:"state"`
	// FollowsRoles is set if the handler can change role without a restart.
	FollowsRoles bool   `json:"followsRoles,omitempty"`
	Error        string `json:"error,omitempty"`
	// Failures counts the handler's failures since Error was last empty, up to PersistentFailures.
	Failures int `json:"failures,omitempty"`
	// Stuck marks a handler that was told to stop long ago, and has not.
	Stuck bool `json:"stuck,omitempty"`
	// Load is what the handler says that the replica weighs, or zero if it has not said.
	Load float64 `json:"load,omitempty"`
}

// PersistentFailures is how often a handler may fail before its replica is tried on another worker.
const PersistentFailures = 5

// ID names the grant's partition.
func (g Grant) ID() PartitionID { return PartitionID{g.Set, g.Partition} }

// ID names the holding's partition.
func (h Holding) ID() PartitionID { return PartitionID{h.Set, h.Partition} }

// A PageID names one page of a worker's grants, and the report that answers it.
type PageID struct {
	Worker string
	Number int
}

// A Page is the unit in which grants are written and acknowledged. A grant stays on one page for life.
type Page struct {
	PageID
	Incarnation Incarnation
	// Token rises with every change to the page.
	Token  Token
	Grants []Grant
}

// A Report is a worker's answer to a page.
type Report struct {
	PageID
	Incarnation Incarnation
	// Seen is the token of the page that the worker has applied.
	Seen     Token
	Holdings []Holding
}
