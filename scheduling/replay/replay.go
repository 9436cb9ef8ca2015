// Package replay runs a log of jobs through the planner in virtual time, and measures how they fare.
//
// FromLog turns a log's records into a Workload, Run turns that into a History, and a History gives a Report and a Timeline.
// The same input always gives the same history.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/coordinator/coordinator/model"
)

// horizon keeps virtual time, with the longest job's added, within a time.Duration.
const (
	horizonYears = 100
	horizon      = horizonYears * 365 * 24 * time.Hour
)

var errHorizon = fmt.Errorf("the replay would last more than %d years", horizonYears)

// Beyond these, the planner is taken to be going round in circles.
const (
	maxIdleWakes        = 1000
	maxPreemptionsOfJob = 100_000
)

// A History is what became of a workload.
type History struct {
	// Outcomes are of the jobs that ran to their end, in order of arrival.
	Outcomes []Outcome
	Skipped  Skips
	// Queues names all, each parent just before its subtree.
	Queues []string
	// Workers counts those that jobs may use. CPU is what they have for jobs, besides the ReplicaCPU that partition sets take.
	Workers         int
	CPU, ReplicaCPU float64
	// Reserving and MadeReservable are the workload's.
	Reserving      bool
	MadeReservable []string

	stuck []Outcome
}

// An Outcome is what became of one job.
type Outcome struct {
	*Job
	// Stints are in the order of their ends.
	Stints []Stint
	// Waits are the times in which none of its tasks ran.
	Waits []Span
	// If it has an Ask, that was Accepted or has a Refusal.
	Accepted bool
	Refusal  *model.Refusal
}

// A Span is a stretch of virtual time.
type Span struct{ From, To time.Duration }

// A Stint is some tasks of a job that started together, and stopped together.
type Stint struct {
	Span
	Tasks int
	// Lost tasks were stopped to make room, and started again from nothing.
	Lost bool
}

// End is when the job's last task ended.
func (o *Outcome) End() time.Duration { return o.Stints[len(o.Stints)-1].To }

// Wait is how much later the job ended than if it had started on arrival and run undisturbed.
func (o *Outcome) Wait() time.Duration { return o.End() - o.Arrival - o.Lasts() }

// Progress says how far a replay has got.
type Progress struct {
	At                            time.Duration
	Jobs, Ended, Running, Waiting int
}

// Run replays a workload until nothing more happens. It calls onProgress, unless that is nil, at each instant at which something does.
func Run(ctx context.Context, w Workload, onProgress func(Progress)) (*History, error) {
	h := &History{Skipped: slices.Clone(w.Skipped), Queues: queuesOf(w.Cluster).Names(), Reserving: w.Reserving, MadeReservable: w.MadeReservable}
	c, err := newCluster(ctx, w.Cluster)
	if err != nil {
		return nil, err
	}
	if h.Workers, h.CPU, h.ReplicaCPU = c.room(w.Cluster); h.CPU == 0 {
		return nil, ErrNoRoom
	}
	if h.Outcomes, err = screen(ctx, w, &h.Skipped); err != nil {
		return nil, err
	}
	c.slow = w.Reserving
	if err := c.play(ctx, h.Outcomes, onProgress); err != nil {
		return nil, err
	}
	h.Outcomes = slices.DeleteFunc(h.Outcomes, func(o Outcome) bool {
		stuck := c.jobs[o.id()]
		if stuck != nil {
			h.Skipped.add(Stuck, o.Line, stuck.status.Reason)
			h.stuck = append(h.stuck, o)
		}
		return stuck != nil
	})
	return h, nil
}

// ErrNoRoom means that no job of any log could run.
var ErrNoRoom = errors.New("no worker has cpu for jobs; declare some in pool " + model.DefaultPool +
	", such as {kind: Worker, name: w, count: 16, capacity: {cpu: 4}}")

// play goes from each instant at which something happens to the next: tasks end, jobs arrive, and the planner acts.
func (c *cluster) play(ctx context.Context, coming []Outcome, onProgress func(Progress)) error {
	total := len(coming)
	for idleWakes := 0; len(coming)+len(c.jobs) > 0 && idleWakes < maxIdleWakes; {
		next := min(c.nextEnd(), c.nextRelease())
		if len(coming) > 0 {
			next = min(next, coming[0].Arrival)
		}
		if idleWakes++; next != never {
			idleWakes = 0
		}
		if c.now = min(next, c.wake); c.now == never {
			break
		} else if c.now > horizon {
			return errHorizon
		}
		c.endTasks()
		due := sort.Search(len(coming), func(i int) bool { return coming[i].Arrival > c.now })
		if err := c.arrive(ctx, coming[:due]); err != nil {
			return err
		}
		coming = coming[due:]
		if onProgress != nil {
			onProgress(Progress{At: c.now, Jobs: total, Ended: total - len(coming) - len(c.jobs), Running: c.running, Waiting: len(c.jobs) - c.running})
		}
	}
	return nil
}

// arrive submits jobs, and lets the planner act on all that has happened at this instant.
func (c *cluster) arrive(ctx context.Context, jobs []Outcome) error {
	if err := c.reserve(ctx, jobs); err != nil {
		return err
	}
	for i := range jobs {
		c.submit(&jobs[i])
	}
	return cmp.Or(c.settle(ctx), c.fault)
}
