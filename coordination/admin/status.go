package admin

import (
	"context"
	"fmt"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// Status is the cluster at a glance. The counts are as the leader last wrote them.
type Status struct {
	// Leader is empty if there is none.
	Leader        string       `json:"leader"`
	Standbys      []string     `json:"standbys"`
	Workers       int          `json:"workers"`
	PartitionSets int          `json:"partitionSets"`
	Replicas      model.Counts `json:"replicas"`
	// Jobs counts those that have not ended, and Tasks theirs.
	Jobs  int              `json:"jobs"`
	Tasks model.TaskCounts `json:"tasks"`
	// Reservations counts those that are in force, and Troubles are those of them that are at risk or dropped.
	Reservations int       `json:"reservations"`
	Troubles     []Trouble `json:"troubles"`
	Settled      bool      `json:"settled"`
	Paused       bool      `json:"paused"`
	// Recovering means that many workers vanished at once, and their replicas are being made again a few at a time.
	Recovering bool              `json:"recovering"`
	Waiting    []Waiting         `json:"waiting"`
	Problems   []records.Problem `json:"problems"`
	// Restoring says what a restore keeps the leader waiting for.
	Restoring string `json:"restoring,omitempty"`

	endedJobs int
}

// A Trouble says what capacity a reservation lacks.
type Trouble struct {
	// Reservation is user/name.
	Reservation string                 `json:"reservation"`
	State       model.ReservationState `json:"state"`
	Reason      string                 `json:"reason"`
}

// Waiting says what one set or job waits for, or with neither, what all do.
type Waiting struct {
	Set string `json:"set,omitempty"`
	// Job is user/name.
	Job    string      `json:"job,omitempty"`
	Cause  model.Cause `json:"cause,omitempty"`
	Reason string      `json:"reason"`
	// Settled is true if the wait will not end by itself, as when the set lacks workers.
	Settled bool `json:"settled"`
}

func (w Waiting) String() string {
	switch {
	case w.Job != "":
		return "job " + w.Job + ": " + w.Reason
	case w.Set != "":
		return "set " + w.Set + ": " + w.Reason
	default:
		return w.Reason
	}
}

// Status reads the cluster's status.
func (c *Client) Status(ctx context.Context) (Status, error) {
	status := Status{Standbys: []string{}, Waiting: []Waiting{}, Troubles: []Trouble{}, Problems: []records.Problem{}}
	names, err := c.Coordinators(ctx)
	if err != nil {
		return status, err
	}
	if len(names) > 0 {
		status.Leader, status.Standbys = names[0], names[1:]
	}
	found, err := c.read(ctx, append(c.statusesButJobs(), c.restoreMarker(), folder(c.keys.Of(records.JobStatus)), folder(c.keys.Of(records.ReservationStatus)))...)
	if err != nil {
		return status, err
	}
	cluster := c.clusterStatusIn(found)
	if marker := records.DecodeRestore(recordAt(found, c.keys.Of(records.Restore)).Value); marker != nil {
		status.Restoring = marker.Reason()
	}
	for _, add := range slices.Concat(
		decodeEach(c, found, records.SetStatus, partOfSet), decodeEach(c, found, records.JobStatus, partOfJob),
		decodeEach(c, found, records.ReservationStatus, partOfReservation),
	) {
		add(&status)
	}
	status.Workers, status.PartitionSets, status.Jobs = cluster.Workers, cluster.PartitionSets, cluster.Jobs
	status.Paused, status.Recovering = cluster.Paused, cluster.Recovering
	status.Problems = append(status.Problems, cluster.Problems...)
	if cluster.Awaiting != "" {
		status.Waiting = slices.Insert(status.Waiting, 0, Waiting{Reason: cluster.Awaiting})
	}
	if status.Restoring != "" {
		err = c.countSpecs(ctx, &status)
	} else if cluster.Settled {
		status.Settled, err = c.isCurrent(ctx, cluster)
	}
	return status, err
}

// countSpecs stands in for a leader that is waiting after a restore, and so has counted nothing.
func (c *Client) countSpecs(ctx context.Context, status *Status) error {
	counting := func(kind records.Kind) clientv3.Op {
		return clientv3.OpGet(c.keys.Of(kind), clientv3.WithPrefix(), clientv3.WithCountOnly())
	}
	response, err := c.commit(ctx, nil, counting(records.Registration), counting(records.SetSpec), counting(records.JobSpec))
	if err != nil {
		return failed(err, "read from etcd")
	}
	count := func(i int) int { return int(response.Responses[i].GetResponseRange().Count) }
	status.Workers, status.PartitionSets, status.Jobs = count(0), count(1), max(count(2)-status.endedJobs, 0)
	return nil
}

func (c *Client) statusesButJobs() []clientv3.Op {
	return []clientv3.Op{clientv3.OpGet(c.keys.Of(records.ClusterStatus)), folder(c.keys.Of(records.SetStatus))}
}

// clusterStatusIn gives the zero status, which is unsettled and out of date, for one that is missing or damaged.
func (c *Client) clusterStatusIn(found []mirror.Record) (cluster records.ClusterRecord) {
	if records.Decode(recordAt(found, c.keys.Of(records.ClusterStatus)).Value, &cluster) != nil {
		return records.ClusterRecord{}
	}
	return cluster
}

// A part adds what one object's status says to the cluster's. One that is damaged adds nothing.
type part func(*Status)

func nothing(*Status) {}

func partOfSet(key records.Key, r mirror.Record) part {
	var set records.SetStatusRecord
	if records.Decode(r.Value, &set) != nil {
		return nothing
	}
	return func(s *Status) {
		if s.Replicas.Add(set.Counts); set.Reason != "" {
			s.Waiting = append(s.Waiting, Waiting{Set: key.Name, Reason: set.Reason, Settled: set.Settled})
		}
	}
}

func partOfJob(key records.Key, r mirror.Record) part {
	job, _ := jobStatusIn(r) // a newer one has failed the read
	if job.Run == 0 {
		return nothing
	} else if job.State.Ended() {
		return func(s *Status) { s.endedJobs++ }
	}
	return func(s *Status) {
		if s.Tasks.Add(job.TaskCounts); job.Reason != "" || !job.Settled {
			s.Waiting = append(s.Waiting, Waiting{Job: key.JobID().String(), Cause: job.Cause, Reason: whatItWaitsFor(job), Settled: job.Settled})
		}
	}
}

func partOfReservation(key records.Key, r mirror.Record) part {
	status, err := records.DecodeReservationStatus(key, r.Value)
	if err != nil || status.InForce == nil || status.State == model.Over {
		return nothing
	}
	state, reason := status.State, status.Reason
	return func(s *Status) {
		if s.Reservations++; state == model.AtRisk || state == model.Dropped {
			s.Troubles = append(s.Troubles, Trouble{Reservation: key.ReservationID().String(), State: state, Reason: reason})
		}
	}
}

// isCurrent reports whether a status takes in every change so far to specs and workers.
// A deletion leaves no revision behind, but it does change the count.
func (c *Client) isCurrent(ctx context.Context, status records.ClusterRecord) (bool, error) {
	var (
		unchanged []clientv3.Cmp
		counts    []clientv3.Op
	)
	for _, folder := range c.keys.Inputs() {
		unchanged = append(unchanged, clientv3.Compare(clientv3.ModRevision(folder), "<", status.Revision+1).WithPrefix())
		counts = append(counts, clientv3.OpGet(folder, clientv3.WithPrefix(), clientv3.WithCountOnly()))
	}
	response, err := c.commit(ctx, unchanged, counts...)
	if err != nil {
		return false, fmt.Errorf("read from etcd: %w", err)
	}
	var inputs int64
	for _, r := range response.Responses {
		inputs += r.GetResponseRange().Count
	}
	return response.Succeeded && inputs == status.Inputs, nil
}
