package simulation_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/model"
)

// apply stores a spec, unless coordctl would refuse it.
func (c *cluster) apply(key string, spec records.Record) {
	if checked, ok := spec.(interface{ Validate() error }); ok && checked.Validate() != nil {
		return
	}
	value := records.Encode(spec)
	if c.history.Acks = append(c.history.Acks, promise.Ack{Key: key, Mark: string(value)}); !c.bug.forgetful || !c.mishap(10) {
		c.etcd.write(mirror.Record{Key: key, Value: value})
	}
}

func (c *cluster) applySet(spec model.PartitionSet) {
	c.apply(keys.Named(records.SetSpec, spec.Name), &records.SetRecord{PartitionSet: spec})
}

func (c *cluster) applyJob(spec model.Job) {
	spec.User = "ana"
	c.apply(keys.Job(records.JobSpec, spec.ID()), &records.JobRecord{Submission: model.Submission{Job: spec}})
}

// reserve books some stages that start at once.
func (c *cluster) reserve(name string, stages ...model.Stage) {
	if key := keys.Named(records.QueueSpec, reservable); !c.etcd.records[key].Exists() {
		c.apply(key, &records.QueueRecord{Queue: model.Queue{Name: reservable, Reservable: &model.Reservable{Capacity: memory(100)}}})
	}
	spec := model.Reservation{Name: name, User: "ana", Queue: reservable, Prefer: model.Early, Stages: stages}
	spec.Deadline = c.now.Add(time.Duration(stages[0].Duration) + time.Minute).Truncate(time.Second)
	c.apply(keys.Reservation(records.ReservationSpec, spec.ID()), &records.ReservationRecord{Request: model.Request{Reservation: spec}})
}

// change applies a spec, or now and then deletes it or overwrites it with garbage.
func (c *cluster) change(key string, spec records.Record) {
	switch exists := c.etcd.records[key].Exists(); {
	case exists && c.mishap(4):
		c.etcd.write(mirror.Record{Key: key})
	case exists && c.mishap(20):
		c.etcd.write(mirror.Record{Key: key, Value: []byte("garbage")})
	default:
		c.apply(key, spec)
	}
}

func (c *cluster) changeSet() {
	spec := c.anySet(c.random.IntN(3))
	key := keys.Named(records.SetSpec, spec.Name)
	if c.change(key, &records.SetRecord{PartitionSet: spec}); c.etcd.records[key].Exists() {
		return
	}
	c.etcd.remove(func(r mirror.Record) bool {
		return strings.HasPrefix(r.Key, keys.Pages(records.PartitionSpec, spec.Name)) || strings.HasPrefix(r.Key, keys.Pages(records.Pin, spec.Name))
	})
}

func (c *cluster) changeJob() {
	id := model.JobID{User: pick(c, userNames...), Name: fmt.Sprint("j", c.random.IntN(5))}
	key := keys.Job(records.JobSpec, id)
	job, err := records.DecodeJob(keys.Parse(key), c.etcd.records[key].Value)
	if err != nil {
		c.apply(key, &records.JobRecord{Submission: model.Submission{Job: c.anyJob(id), Rerun: c.reruns[key]}})
		return
	}
	switch c.random.IntN(5) {
	case 0:
		job.Cancelled = true
	case 1, 2:
		job.Cancelled, job.Rerun = false, model.Incarnation(c.etcd.revision()+1)
	case 3:
		job.Groups[0].Count = new(c.random.IntN(6))
	default:
		job.Job = c.anyJob(id)
	}
	c.reruns[key] = job.Rerun
	c.change(key, job)
}

func (c *cluster) changeQueue(name string) {
	c.change(keys.Named(records.QueueSpec, name), &records.QueueRecord{Queue: c.anyQueue(name)})
}

func (c *cluster) changeReservation() {
	id := model.ReservationID{User: pick(c, userNames...), Name: fmt.Sprint("r", c.random.IntN(2))}
	c.change(keys.Reservation(records.ReservationSpec, id), &records.ReservationRecord{Request: model.Request{Reservation: c.anyReservation(id)}})
}

// operate does one of the rarer things that operators do.
func (c *cluster) operate() {
	n, worker := c.random.IntN, fmt.Sprint("w", c.random.IntN(workerNames))
	id := model.PartitionID{Set: fmt.Sprint("s", n(3)), Partition: fmt.Sprint(n(6))}
	hasSet := c.etcd.records[keys.Named(records.SetSpec, id.Set)].Exists()
	switch event := n(8); {
	case event < 3:
		restriction := model.Restriction{Cordoned: n(3) == 0, Draining: n(3) == 0, Deadline: pick(c, time.Time{}, c.now.Add(time.Second))}
		c.change(keys.Named(records.Restriction, worker), &records.RestrictionRecord{Restriction: restriction})
	case event == 3:
		c.change(keys.Of(records.Pause), &records.Header{})
	case event == 4 && hasSet:
		c.change(keys.Partition(records.Pin, id), &records.PinRecord{Worker: worker})
	case event == 5 && hasSet:
		c.change(keys.Partition(records.PartitionSpec, id), &records.PartitionRecord{Partition: model.Partition{Name: id.Partition, Replicas: n(3)}})
	case event == 6:
		c.change(keys.Named(records.PoolSpec, "spare"), &records.PoolRecord{Pool: model.Pool{Name: "spare", Lend: n(2) == 0}})
	case event == 7:
		name := pick(c, userNames...)
		c.change(keys.Named(records.UserSpec, name), &records.UserRecord{User: model.User{Name: name, MaxRunningJobs: new(1 + n(3))}})
	}
}

func (c *cluster) evict(w *worker) {
	if w.registered() {
		eviction := model.Eviction{Incarnation: w.incarnation, TTL: model.Duration(ttl)}
		c.apply(keys.Named(records.Eviction, w.spec.Name), &records.EvictionRecord{Eviction: eviction})
		w.revoke()
	}
}
