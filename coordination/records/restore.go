package records

import (
	"errors"
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// A RestoreRecord is the Restore. No leader plans while it exists, and the leader deletes it once it has waited as it says.
type RestoreRecord struct {
	Header
	// Backup is the checksum of the file, and Attempt tells apart the processes that have tried to restore it.
	Backup  string `json:"backup"`
	Attempt string `json:"attempt"`
	// Written is set once every record is in place.
	Written bool `json:"written,omitempty"`
	// Wait is how long the workers of the earlier cluster may go on believing in their leases.
	Wait model.Duration `json:"wait"`
	// Booked means that bookings would be lost if the leader began with no worker.
	Booked bool `json:"booked,omitempty"`
}

// ErrRestoring means that the cluster holds only a part of a backup.
var ErrRestoring = errors.New("a restore is under way; if it was cut short, run 'coordctl restore' again")

// Validate keeps a stray value from stopping the leader.
func (r *RestoreRecord) Validate() error {
	if r.Backup == "" || r.Attempt == "" || r.Wait < 0 || r.Wait > model.MaxDuration {
		return errors.New("it names no backup or attempt, or its wait is out of range")
	}
	return nil
}

// DecodeRestore returns nil for a value that is missing or cannot be used.
func DecodeRestore(value []byte) *RestoreRecord {
	if record := new(RestoreRecord); len(value) > 0 && Decode(value, record) == nil {
		return record
	}
	return nil
}

// Partial reports whether some of a backup has yet to be written. The record may be nil.
func (r *RestoreRecord) Partial() bool { return r != nil && !r.Written }

// Reason says what the cluster waits for.
func (r *RestoreRecord) Reason() string {
	if r.Partial() {
		return ErrRestoring.Error()
	}
	reason := fmt.Sprintf("after a restore, the leader waits %v for the old cluster's leases to run out", r.Wait)
	if r.Booked {
		reason += ", and for a worker to register, so that no booking is dropped"
	}
	return reason
}
