package epoch

import (
	"context"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

func (e *epoch) stageReservations(result scheduling.Reservations) {
	for id, status := range result.Statuses {
		e.results.set(e.keys.Reservation(records.ReservationStatus, id), status != nil, func() []byte {
			return records.Encode(&records.ReservationStatusRecord{ReservationStatus: *status})
		})
	}
	for _, id := range result.Expired {
		key := e.keys.Reservation(records.ReservationSpec, id)
		e.results.expire(key, e.state.Modified(key))
	}
}

// recur starts the next run of some jobs, and returns the last revision that it wrote. It has a commit of its own,
// so that etcd's history shows how each run ended to whoever waits for it.
func (e *epoch) recur(ctx context.Context, ids []model.JobID, last model.Token) (revision int64, err error) {
	var reruns []write
	for _, id := range ids {
		key := e.keys.Job(records.JobSpec, id)
		stored := e.world.Get(key)
		job, damage := records.DecodeJob(e.keys.Parse(key), stored.Value)
		if damage != nil || job.Cancelled || stored.Modified != e.state.Modified(key) {
			continue // its user has had a say since
		}
		e.logger.Debug("running a job again", "job", id, "reservation", job.Reservation)
		job.Rerun = max(model.Incarnation(e.results.stamp.Seen), job.Run(model.Incarnation(stored.Created))+1)
		reruns = append(reruns, write{key, records.Encode(job)})
	}
	for some := range batch.Split(reruns, func(w write) int { return len(w.key) + len(w.value) }) {
		for _, w := range some {
			e.results.amend(clientv3.OpPut(w.key, string(w.value)), e.state.Modified(w.key))
		}
		if revision, err = e.results.commit(ctx, last); err != nil {
			return 0, err
		}
	}
	return revision, nil
}
