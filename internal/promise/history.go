// Package promise judges a recorded history of a cluster, with one checker for each of Coordinator's promises.
// The simulation and the tests with real faults share it. It uses nothing of the planner.
package promise

import (
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A History is what etcd stored, what workers held, and what users were told.
type History struct {
	Keys records.Keys
	// Commits are all the revisions that changed a key of the cluster, in order, from when it was empty.
	Commits []Commit
	Holds   []Hold
	Acks    []Ack
	Rests   []Rest
	// Final, unless nil, is what a read of the whole prefix gave at the revision of the last commit.
	Final []mirror.Record
}

// A Commit is one revision. A key that it deleted is a record that does not exist.
type Commit struct {
	Revision int64
	Changes  []mirror.Record
	// Foreign marks garbage that the test wrote.
	Foreign bool
}

// A Hold is a stretch in which a worker's held check said yes to one assignment, under one token.
// It may be recorded as shorter than it was, but never as longer.
type Hold struct {
	Worker string
	// Partition and Role are zero for a task, and Task for a replica.
	Partition model.PartitionID
	Role      model.Role
	Task      model.TaskID
	Token     model.Token
	From, To  time.Time
	// Succeeded says that a task's work was done.
	Succeeded bool
}

// An Ack says that a user was told that a spec is stored. Mark is some text in it that tells it from the key's other values.
type Ack struct {
	Key, Mark string
}

// A Rest is a stretch after the cluster had settled, in which nothing disturbed it and no timer was due.
type Rest struct {
	From, To Instant
	// Failover says that the leader was replaced during it.
	Failover bool
}

// An Instant is a time, and etcd's revision at that time.
type Instant struct {
	Time     time.Time
	Revision int64
}
