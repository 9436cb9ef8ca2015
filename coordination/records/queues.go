package records

import "github.com/coordinator/coordinator/model"

// A QueueRecord is a QueueSpec, or its copy as an AcceptedQueue.
type QueueRecord struct {
	Header
	model.Queue
}

// DecodeQueue reads a QueueSpec.
func DecodeQueue(key Key, value []byte) (model.Queue, error) {
	var record QueueRecord
	if err := Decode(value, &record); err != nil {
		return record.Queue, err
	}
	return record.Queue, sameName(key.Name, record.Name)
}

// A UserRecord is a UserSpec, or its copy as an AcceptedUser.
type UserRecord struct {
	Header
	model.User
}

// DecodeUser reads a UserSpec.
func DecodeUser(key Key, value []byte) (model.User, error) {
	var record UserRecord
	if err := Decode(value, &record); err != nil {
		return record.User, err
	}
	return record.User, sameName(key.Name, record.Name)
}

// A ShortfallsRecord is a queue's Shortfalls.
type ShortfallsRecord struct {
	Header
	Shortfalls []model.Shortfall `json:"shortfalls"`
}
