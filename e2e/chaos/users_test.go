package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/chaos/ledger"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// A crowd keeps changing the cluster. Its objects are in rings, so that the cluster is as large late in a run as early.
type crowd struct {
	*rig
	client *admin.Client
	users  []*user
	done   tally
	marks  atomic.Int64
}

// A user does one thing again and again.
type user struct {
	*crowd
	*rand.Rand
	every time.Duration
	act   func(*user)
	turn  int
}

func newCrowd(r *rig, seed uint64) *crowd {
	c := &crowd{rig: r, client: admin.New(r.Connect(r.users.endpoints()...), "")}
	for i, u := range []user{
		{every: 2 * time.Second, act: (*user).changeSet},
		{every: time.Second, act: (*user).submitBatch},
		{every: 4 * time.Second, act: (*user).changeService},
		{every: 6 * time.Second, act: (*user).changeQueues},
		{every: 4 * time.Second, act: (*user).reserve},
		{every: 3 * time.Second, act: (*user).operate},
		{every: 3 * time.Second, act: (*user).visit},
	} {
		u.crowd, u.Rand = c, rand.New(rand.NewPCG(seed, uint64(i+1)))
		c.users = append(c.users, &u)
	}
	first := c.users[0]
	first.changeQueues()
	first.book("yearly", time.Now().Add(24*time.Hour), time.Hour)
	for range sets {
		first.changeSet()
		first.turn++
	}
	return c
}

// run returns a function that has each user finish what they are doing.
func (c *crowd) run() (stop func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	var running sync.WaitGroup
	for _, u := range c.users {
		running.Go(func() {
			for ; retry.Sleep(ctx, u.upTo(2*u.every)); u.turn++ {
				u.act(u)
			}
		})
	}
	c.t.Cleanup(running.Wait)
	return func() {
		cancel()
		running.Wait()
	}
}

func (u *user) upTo(most time.Duration) time.Duration {
	return time.Duration(u.Int64N(int64(most))).Round(time.Millisecond)
}

func (u *user) number(least, most int) int { return least + u.IntN(most-least+1) }

// do runs a command again whenever it fails, as one does with coordctl, and reports whether it succeeded.
func (u *user) do(what string, command func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(u.t.Context(), 2*harness.Patience)
	defer cancel()
	for {
		err := command(admin.WithPatience(ctx, brief))
		if err == nil {
			u.done.add(what)
		}
		if err == nil || errors.Is(err, admin.ErrNotFound) || u.t.Context().Err() != nil {
			return err == nil
		} else if !retry.Sleep(ctx, 200*time.Millisecond) {
			return assert.NoError(u.t, err, what)
		}
	}
}

// mark is a number that no other spec has. It goes in a limit that is never reached.
func (u *user) mark() int64 { return 7_000_000 + u.marks.Add(1) }

func (u *user) apply(what, key, mark, text string) {
	m, err := manifest.Parse(manifest.File{Name: what, Data: []byte(text)})
	if assert.NoError(u.t, err, text) && u.do(what, func(ctx context.Context) error {
		_, err := u.client.Apply(ctx, admin.SpecsOf(m))
		return err
	}) {
		u.ack(key, mark)
	}
}

const sets = 6

func (u *user) changeSet() {
	i := u.turn % sets
	name := fmt.Sprint("s", i)
	if u.turn >= sets && u.IntN(6) == 0 {
		u.do("sets deleted", func(ctx context.Context) error { return u.client.DeleteSet(ctx, name) })
		time.Sleep(u.upTo(time.Second))
	}
	terms := [sets]string{
		"replicas: 1, resources: {memory: 250m}",
		"replicas: 1, warmUp: true, grace: 4s",
		fmt.Sprintf("replicas: %d, spread: zone, resources: {cpu: 100m, memory: 250m}", u.number(2, 3)),
		"replicas: 3, grace: 6s, spread: zone, resources: {memory: 500m}",
		fmt.Sprintf("replicas: 2, params: {v: %d}", u.turn/(3*sets)),
		"replicas: 2, selector: {disk: ssd, zone: [z0, z1]}, resources: {memory: 2}", // more than there is room for
	}[i]
	mark := time.Duration(u.mark()) * time.Second
	u.apply("sets applied", keys.Named(records.SetSpec, name), mark.String(),
		fmt.Sprintf("{kind: PartitionSet, name: %s, partitions: %d, moveTimeout: %v, %s}", name, u.number(8, 20), mark, terms))
}

func (u *user) changeQueues() {
	const quick = "preemption: {belowMin: 1s, belowShare: 2s, priority: 1s, stopTimeout: 1s}"
	for name, terms := range map[string]string{
		"root":         quick,
		"root.batch":   fmt.Sprintf("weight: %d", u.number(1, 3)),
		"root.urgent":  fmt.Sprintf("min: {cpu: %d}, max: {cpu: 70}", u.number(20, 40)),
		"root.service": "min: {cpu: 20}",
		"root.plan":    "reservable: {capacity: {cpu: 24}, grace: 3s}",
	} {
		mark := u.mark()
		u.apply("queues applied", keys.Named(records.QueueSpec, name), fmt.Sprint(mark),
			fmt.Sprintf("{kind: Queue, name: %s, maxRunningJobs: %d, %s}", name, mark, terms))
	}
}

func (u *user) submit(what string, id model.JobID, terms string) {
	mark := u.mark()
	u.apply(what, keys.Job(records.JobSpec, id), fmt.Sprint(mark),
		fmt.Sprintf("{kind: Job, user: %s, name: %s, search: {steps: %d}, backoff: 200ms, retention: 2s, %s}", id.User, id.Name, mark, terms))
}

func (u *user) deleteJob(id model.JobID) {
	u.do("jobs deleted", func(ctx context.Context) error { return u.client.DeleteJob(ctx, id) })
}

const batchRing = 16

// submitBatch uses names again, so that a job may be created while the tasks of its namesake still stop.
func (u *user) submitBatch() {
	id := model.JobID{User: []string{"ana", "bo"}[u.turn%2], Name: fmt.Sprint("b", u.turn%batchRing)}
	u.deleteJob(id)
	group := func(name string, count int, more string) string {
		return fmt.Sprintf("{name: %s, count: %d, resources: {cpu: %d}, params: {takes: %v, flaky: %v}, %s}",
			name, count, u.number(1, 2), u.upTo(3*time.Second), u.IntN(5) == 0, more)
	}
	common := fmt.Sprintf("queue: %s, priority: %d, %s", pick(u.Rand, "root.batch", "root.batch", "root.urgent"), u.IntN(3), pick(u.Rand, "", "", "grace: 3s, "))
	switch u.IntN(5) {
	case 0:
		u.submit("gangs submitted", id, common+"gang: true, groups: ["+group("g", u.number(4, 12), "maxPer: {worker: 1}")+"]")
	case 1:
		u.submit("gangs submitted", id, common+"gang: true, together: [{groups: [g], scope: zone}], groups: ["+group("g", u.number(2, 6), "")+"]")
	case 2:
		u.submit("jobs submitted", id, common+"apart: [{groups: [x, y]}], groups: ["+group("x", u.number(4, 12), "")+", "+group("y", u.number(4, 12), "")+"]")
	case 3:
		u.submit("jobs submitted", id, common+"groups: ["+group("x", u.number(8, 24), "selector: {disk: ssd}")+", "+group("y", 2, "after: [x]")+"]")
	default:
		u.submit("jobs submitted", id, common+"groups: ["+group("g", u.number(30, 70), "")+"]")
	}
}

func (u *user) changeService() {
	i := u.turn % 2
	u.submit("services scaled", model.JobID{User: "cy", Name: fmt.Sprint("service", i)}, fmt.Sprintf(
		"queue: root.service, longRunning: true, %sgroups: [{name: g, count: %d, resources: {cpu: 1}, maxPer: {host: 2}}]",
		[]string{"", "grace: 5s, "}[i], u.number(4, 9)))
}

const (
	reservationRing = 4
	bookedTasks     = 6
)

func bookingID(turn int) model.ReservationID {
	return model.ReservationID{User: "ana", Name: fmt.Sprint("r", turn%reservationRing)}
}

// book marks a reservation by its deadline.
func (u *user) book(name string, arrival time.Time, duration time.Duration) {
	deadline := arrival.Add(4 * duration).UTC().Format(time.RFC3339)
	u.apply("reservations applied", keys.Reservation(records.ReservationSpec, model.ReservationID{User: "ana", Name: name}), deadline, fmt.Sprintf(
		"{kind: Reservation, user: ana, name: %s, queue: root.plan, prefer: early, arrival: %s, deadline: %s, stages: [{resources: {cpu: 2}, count: %d, gang: 3, duration: %v}]}",
		name, arrival.UTC().Format(time.RFC3339), deadline, bookedTasks, duration))
}

func (u *user) cancelBooking(id model.ReservationID) {
	u.deleteJob(model.JobID(id))
	u.do("reservations deleted", func(ctx context.Context) error { return u.client.DeleteReservation(ctx, id) })
}

func (u *user) reserve() {
	id := bookingID(u.turn)
	u.cancelBooking(id)
	u.book(id.Name, time.Now().Add(2*time.Second), 5*time.Second)
	u.submit("jobs submitted on reservations", model.JobID(id), fmt.Sprintf(
		"queue: root.plan, reservation: %s, groups: [{name: g, count: %d, resources: {cpu: 2}, params: {takes: 3s}}]", id.Name, bookedTasks))
}

// operate drains a worker for a while, or evicts it.
func (u *user) operate() {
	name := workerName(u.IntN(holders * workersPerHolder))
	if u.IntN(5) == 0 {
		u.do("workers evicted", func(ctx context.Context) error {
			_, _, err := u.client.Evict(ctx, name)
			return err
		})
		return
	}
	u.do("workers drained", func(ctx context.Context) error {
		_, err := u.client.DrainWithin(ctx, name, time.Second)
		return err
	})
	time.Sleep(u.upTo(brief))
	u.do("workers undrained", func(ctx context.Context) error {
		_, err := u.client.Undrain(ctx, name)
		return err
	})
}

// visit has two workers with new names join, and then leave for good.
func (u *user) visit() {
	n := &node{name: fmt.Sprint("visitor", u.turn)}
	u.startHolder(n, ledger.Settings{Endpoints: u.Endpoints, FollowRoles: true, LeaveOnExit: true, Workers: []model.Worker{
		workerSpec(n.name+"a", holders, 0), workerSpec(n.name+"b", holders, 1),
	}})
	u.mu.Lock()
	u.visitors = append(u.visitors, n)
	u.mu.Unlock()
	time.Sleep(u.upTo(2 * brief))
	terminate(u.t, n)
	u.done.add("pairs of workers joined and left")
}
