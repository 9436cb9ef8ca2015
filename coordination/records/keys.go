// Package records defines what Coordinator stores in etcd: the keys, and the JSON in them.
// docs/records.md describes the same for programs in other languages.
package records

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// DefaultPrefix is where a cluster's keys are, unless it is told otherwise.
const DefaultPrefix = "/coordinator/"

// A Kind is a kind of record.
type Kind int

// The kinds are in the order in which a reader that starts afresh needs them.
const (
	Unknown Kind = iota
	Candidate
	Epoch
	LastToken
	SetSpec
	PartitionSpec
	Pin
	// Promotion lets a partition of a set with requireState start without any. Its value is a bare Header.
	Promotion
	// Pause stops voluntary moves while it exists. Its value is a bare Header.
	Pause
	Restriction
	Eviction
	PoolSpec
	QueueSpec
	UserSpec
	ReservationSpec
	JobSpec
	// Fence is put again by a writer of specs that is unsure of a write, which then cannot land. Its value is a bare Header.
	Fence
	// UserFence is the Fence for writes of one user's jobs and reservations, so that no user can hold up another's.
	UserFence
	AcceptedSet
	AcceptedQueue
	AcceptedUser
	// ReservationStatus also holds the request that is in force, and its bookings.
	ReservationStatus
	AcceptedJob
	JobStatus
	Progress
	Peers
	// Shortfalls exist only while their queue has too little.
	Shortfalls
	Registration
	KnownWorker
	GrantPage
	TaskPage
	// Welcome tells a worker that has asked that it has been granted its share.
	Welcome
	ReportPage
	TaskReport
	RoutePage
	SetStatus
	ClusterStatus
	// EventPage is a part of the history of decisions.
	EventPage
	// Restore exists from the first write of a restore until the leader may plan again.
	Restore
)

// A folder ends in a slash; any other path is a single key.
var paths = [...]string{
	Candidate:     "election/",
	SetSpec:       "specs/sets/",
	PartitionSpec: "specs/partitions/",
	Pin:           "specs/pins/",
	Promotion:     "specs/promotions/",
	Pause:         "specs/pause",
	Restriction:   "specs/workers/",
	Eviction:      "specs/evictions/",
	PoolSpec:      "specs/pools/",
	QueueSpec:     "specs/queues/",
	UserSpec:      "specs/users/",
	Shortfalls:    "results/shortfalls/",
	JobSpec:       "specs/jobs/",
	AcceptedQueue: "results/queues/",
	AcceptedUser:  "results/users/",
	AcceptedJob:   "results/jobs/",
	JobStatus:     "results/status/jobs/",
	Progress:      "results/progress/",
	Peers:         "results/peers/",
	TaskPage:      "results/grants/",
	TaskReport:    "reports/",
	Fence:         "specs/fence",
	UserFence:     "specs/fences/",
	Registration:  "workers/",
	KnownWorker:   "results/workers/",
	RoutePage:     "results/routes/",
	ReportPage:    "reports/",
	Epoch:         "results/epoch",
	LastToken:     "results/token",
	AcceptedSet:   "results/sets/",
	GrantPage:     "results/grants/",
	Welcome:       "results/grants/",
	SetStatus:     "results/status/sets/",
	ClusterStatus: "results/status/cluster",
	EventPage:     "results/events/",
	Restore:       "results/restore",

	ReservationSpec:   "specs/reservations/",
	ReservationStatus: "results/status/reservations/",
}

const (
	maxPages = 1 << 20
	// Pages of tasks are in this folder of their worker's, so that one watch, and one role, covers all its grants.
	tasksFolder = "tasks/"
	welcomeName = "welcome"
)

// Kinds lists all but Unknown.
func Kinds() (kinds []Kind) {
	for kind := Candidate; int(kind) < len(paths); kind++ {
		kinds = append(kinds, kind)
	}
	return kinds
}

// IsSpec reports whether users write this kind.
func (k Kind) IsSpec() bool { return strings.HasPrefix(paths[k], "specs/") }

// IsResult reports whether only the leader writes this kind.
func (k Kind) IsResult() bool { return strings.HasPrefix(paths[k], "results/") }

// Results is the folder of all that only the leader writes.
func (k Keys) Results() string { return k.prefix + "results/" }

// Inputs are the folders that say what the cluster should be. ClusterRecord says how far it has read them.
func (k Keys) Inputs() [2]string { return [...]string{k.Specs(), k.Of(Registration)} }

// Specs is the folder of all that users write.
func (k Keys) Specs() string { return k.prefix + "specs/" }

// IsInput reports whether a key is in one of the Inputs.
func (k Keys) IsInput(key string) bool {
	inputs := k.Inputs()
	return slices.ContainsFunc(inputs[:], func(folder string) bool { return strings.HasPrefix(key, folder) })
}

// PerPartition are the kinds that have a key for each of some of a set's partitions. They are deleted with the set.
var PerPartition = []Kind{PartitionSpec, Pin, Promotion}

// Keys builds and parses the keys of one cluster.
type Keys struct{ prefix string }

// Under returns the keys under a prefix. An empty one means DefaultPrefix.
func Under(prefix string) Keys {
	return Keys{strings.TrimSuffix(cmp.Or(prefix, DefaultPrefix), "/") + "/"}
}

// Prefix begins every key.
func (k Keys) Prefix() string { return k.prefix }

// Of is the key of a kind that has one record, or the folder of a kind that has many.
func (k Keys) Of(kind Kind) string { return k.prefix + paths[kind] }

// Named is the key of a set's, worker's, queue's or user's record.
func (k Keys) Named(kind Kind, name string) string { return k.Of(kind) + name }

// Pages is the folder of a worker's grants or reports, or of a set's routes or PerPartition keys.
func (k Keys) Pages(kind Kind, name string) string { return k.Named(kind, name) + "/" }

// Partition is the key of a PerPartition record. The partition's name ends the key, as it is.
func (k Keys) Partition(kind Kind, id model.PartitionID) string {
	return k.Pages(kind, id.Set) + id.Partition
}

// Routes is the key of a page of routes.
func (k Keys) Routes(id model.RoutePageID) string {
	return k.Pages(RoutePage, id.Set) + strconv.Itoa(id.Number)
}

// Page is the key of a page of grants, or of its report.
func (k Keys) Page(kind Kind, id model.PageID) string {
	if kind == TaskPage || kind == TaskReport {
		return k.Pages(kind, id.Worker) + tasksFolder + strconv.Itoa(id.Number)
	}
	return k.Pages(kind, id.Worker) + strconv.Itoa(id.Number)
}

// Welcome is the key of a worker's, beside its grants.
func (k Keys) Welcome(worker string) string { return k.Pages(Welcome, worker) + welcomeName }

// Job is the key of a JobSpec, AcceptedJob or JobStatus.
func (k Keys) Job(kind Kind, id model.JobID) string {
	return k.prefix + paths[kind] + id.User + "/" + id.Name
}

// Reservation is the key of a ReservationSpec or ReservationStatus.
func (k Keys) Reservation(kind Kind, id model.ReservationID) string {
	return k.Job(kind, model.JobID(id))
}

// Blocks is the folder of a job's Progress or Peers.
func (k Keys) Blocks(kind Kind, id model.JobID) string { return k.Job(kind, id) + "/" }

// Block is the key of a block's Progress or Peers.
func (k Keys) Block(kind Kind, id model.BlockID) string {
	return k.Blocks(kind, id.JobID) + id.Group + "/" + strconv.Itoa(id.Number)
}

// Statuses is the folder of the statuses of the cluster, and of each set, job and reservation.
func (k Keys) Statuses() string { return k.prefix + "results/status/" }
