package records

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// A CoordinatorRecord names a coordinator, as a Candidate or as the writer of the Epoch.
type CoordinatorRecord struct {
	Header
	Name string `json:"name"`
}

// A SetRecord is a SetSpec, or with its incarnation an AcceptedSet.
type SetRecord struct {
	Header
	model.PartitionSet
	Incarnation model.Incarnation `json:"incarnation,omitempty"`
}

// A WorkerRecord is a Registration.
type WorkerRecord struct {
	Header
	model.Worker
}

// A TokenRecord is the LastToken.
type TokenRecord struct {
	Header
	Last model.Token `json:"last"`
	// Epoch is the revision at which the batch's writer began to plan afresh, and Seen the one that it had read up to.
	// Only those who audit etcd's history read them.
	Epoch int64 `json:"epoch,omitempty"`
	Seen  int64 `json:"seen,omitempty"`
}

// Validate leaves room for tokens to go on rising.
func (r TokenRecord) Validate() error { return validateToken(r.Last, maxToken/2) }

const maxToken = 1 << 62

func validateToken(token, most model.Token) error {
	if token < 0 || token > most {
		return fmt.Errorf("token %d is out of range", token)
	}
	return nil
}

// A SetStatusRecord is a SetStatus.
type SetStatusRecord struct {
	Header
	model.SetStatus
}

// A ClusterRecord is the ClusterStatus.
type ClusterRecord struct {
	Header
	// The status is up to date if no input was written after Revision, and there are still Inputs of them.
	Revision int64 `json:"revision"`
	Inputs   int64 `json:"inputs"`

	Workers       int `json:"workers"`
	PartitionSets int `json:"partitionSets"`
	// Jobs counts those that have not ended.
	Jobs    int  `json:"jobs"`
	Settled bool `json:"settled"`
	Paused  bool `json:"paused,omitempty"`
	// Recovering means that many workers vanished at once, and their replicas are being made again a few at a time.
	Recovering bool `json:"recovering,omitempty"`
	// Awaiting says why the leader assigns nothing, while it waits for the workers to come back from an outage.
	Awaiting string    `json:"awaiting,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
}

// A Problem is a key that the leader cannot use.
type Problem struct {
	Key   string `json:"key"`
	Error string `json:"error"`
}

// DecodeSet reads a SetSpec or an AcceptedSet.
func DecodeSet(key Key, value []byte) (record SetRecord, err error) {
	if err := Decode(value, &record); err != nil {
		return record, err
	}
	record.PartitionSet = record.WithDefaults()
	return record, sameName(key.Name, record.Name)
}

// DecodeWorker reads a Registration.
func DecodeWorker(key Key, value []byte) (model.Worker, error) {
	var record WorkerRecord
	if err := Decode(value, &record); err != nil {
		return record.Worker, err
	}
	return record.WithDefaults(), sameName(key.Name, record.Name)
}

func sameName(inKey, name string) error {
	if name != inKey {
		return fmt.Errorf("name: is %q, but the key says %q", name, inKey)
	}
	return nil
}
