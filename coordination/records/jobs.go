package records

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// A JobRecord is a JobSpec, or its copy as an AcceptedJob.
type JobRecord struct {
	Header
	model.Submission
}

// DecodeJob reads a JobSpec or an AcceptedJob.
func DecodeJob(key Key, value []byte) (*JobRecord, error) {
	record := &JobRecord{}
	record.User = key.User
	if err := Decode(value, record); err != nil {
		return nil, err
	}
	return record, sameID(key, record.ID())
}

// DecodeJobSpec is DecodeJob for a JobSpec that was written at some revision. No run begins later than that.
func DecodeJobSpec(key Key, value []byte, written int64) (*JobRecord, error) {
	record, err := DecodeJob(key, value)
	if err == nil && record.Rerun > model.Incarnation(written) {
		return nil, fmt.Errorf("rerun: is %d, but it was written at revision %d", record.Rerun, written)
	}
	return record, err
}

func sameID(key Key, id model.JobID) error {
	if id.User != key.User {
		return fmt.Errorf("user: is %q, but the key says %q", id.User, key.User)
	}
	return sameName(key.Name, id.Name)
}

// A PoolRecord is a PoolSpec.
type PoolRecord struct {
	Header
	model.Pool
}

// DecodePool reads a PoolSpec.
func DecodePool(key Key, value []byte) (model.Pool, error) {
	var record PoolRecord
	if err := Decode(value, &record); err != nil {
		return record.Pool, err
	}
	return record.Pool, sameName(key.Name, record.Name)
}

// A JobStatusRecord is a JobStatus.
type JobStatusRecord struct {
	Header
	model.JobStatus
}

// A ProgressRecord is a block's Progress.
type ProgressRecord struct {
	Header
	model.Progress
}

// A PeersRecord is a block's Peers.
type PeersRecord struct {
	Header
	model.Peers
}
