package model

// A Ref names an object. A job or a reservation is USER/NAME, a partition SET/NAME, and a record its key.
type Ref struct {
	Kind ObjectKind `json:"kind"`
	Name string     `json:"name"`
}

// An ObjectKind is a kind of thing that events tell of.
type ObjectKind string

// The kinds.
const (
	KindCluster     ObjectKind = "cluster"
	KindCoordinator ObjectKind = "coordinator"
	KindWorker      ObjectKind = "worker"
	KindSet         ObjectKind = "partitionSet"
	KindPartition   ObjectKind = "partition"
	KindJob         ObjectKind = "job"
	KindQueue       ObjectKind = "queue"
	KindUser        ObjectKind = "user"
	KindPool        ObjectKind = "pool"
	KindReservation ObjectKind = "reservation"
	KindRecord      ObjectKind = "record"
)

// Named refers to one of the kind.
func (k ObjectKind) Named(name string) Ref { return Ref{k, name} }

// Ref refers to the partition.
func (id PartitionID) Ref() Ref { return Ref{KindPartition, id.Set + "/" + id.Partition} }

// Ref refers to the job.
func (id JobID) Ref() Ref { return Ref{KindJob, id.String()} }

// Ref refers to the reservation.
func (id ReservationID) Ref() Ref { return Ref{KindReservation, id.String()} }
