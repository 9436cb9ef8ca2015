package records

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// A ReservationRecord is a ReservationSpec.
type ReservationRecord struct {
	Header
	model.Request
}

// MaxRequestBytes leaves most of a status, which holds a copy, to the bookings.
const MaxRequestBytes = 128 << 10

// Validate also bounds its size.
func (r *ReservationRecord) Validate() error {
	if err := r.Request.Validate(); err != nil {
		return err
	} else if size := len(Encode(&ReservationRecord{Request: r.Request})); size > MaxRequestBytes {
		return fmt.Errorf("it takes %d bytes to store; the limit is %d", size, MaxRequestBytes)
	}
	return nil
}

// DecodeReservation reads a ReservationSpec.
func DecodeReservation(key Key, value []byte) (*model.Request, error) {
	record := &ReservationRecord{}
	record.User = key.User
	if err := Decode(value, record); err != nil {
		return nil, err
	}
	return &record.Request, sameID(key, model.JobID(record.ID()))
}

// A ReservationStatusRecord is a ReservationStatus.
type ReservationStatusRecord struct {
	Header
	model.ReservationStatus
}

// DecodeReservationStatus reads one, and checks the request that it has in force.
func DecodeReservationStatus(key Key, value []byte) (*model.ReservationStatus, error) {
	var record ReservationStatusRecord
	err := Decode(value, &record)
	if err == nil && record.InForce != nil {
		err = sameID(key, model.JobID(record.InForce.ID()))
	}
	return &record.ReservationStatus, err
}
