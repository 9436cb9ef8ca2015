package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// Defaults of a Job.
const (
	DefaultRetries      = 2
	DefaultBackoff      = Duration(time.Second)
	DefaultRetention    = Duration(24 * time.Hour)
	DefaultLocalityWait = Duration(3 * time.Second)
	DefaultSearchTime   = Duration(5 * time.Second)
)

// A JobID names a job among all users'.
type JobID struct {
	User string `json:"user"`
	Name string `json:"job"`
}

func (id JobID) String() string { return id.User + "/" + id.Name }

// Compare orders by user, and then by name.
func (id JobID) Compare(other JobID) int {
	return cmp.Or(cmp.Compare(id.User, other.User), cmp.Compare(id.Name, other.Name))
}

// Validate returns a *FieldError for the first invalid name.
func (id JobID) Validate() error {
	return cmp.Or(invalid(ValidateName(id.Name), "name"), invalid(ValidateName(id.User), "user"))
}

// A Policy names an order in which workers are tried.
type Policy string

// A job that names no policy packs the tasks that need resources, and spreads the others.
const (
	Pack   Policy = "pack"
	Spread Policy = "spread"
)

// A Job is groups of tasks that need resources and obey placement rules. A field that is zero has its default.
type Job struct {
	Name string `json:"name"`
	User string `json:"user"`
	// Queue is empty for the default queue.
	Queue string `json:"queue,omitempty"`
	// Priority lets the higher go first within a queue.
	Priority int `json:"priority,omitempty"`
	// Gang starts every task that is due, or none.
	Gang     bool    `json:"gang,omitempty"`
	Policy   Policy  `json:"policy,omitempty"`
	Groups   []Group `json:"groups"`
	Apart    []Rule  `json:"apart,omitempty"`
	Together []Rule  `json:"together,omitempty"`

	// Reservation names one of its user's, on whose bookings it draws. A job that names no queue is then in the reservation's.
	Reservation string `json:"reservation,omitempty"`
	// PerOccurrence runs it once for each occurrence of the reservation, from that one's arrival.
	PerOccurrence bool `json:"perOccurrence,omitempty"`
	// LongRunning starts each task again whenever it ends.
	LongRunning bool `json:"longRunning,omitempty"`
	// Retries is how often a task may fail and be run again before the job fails.
	Retries *int `json:"retries,omitempty"`
	// Backoff is the pause after a task's first failure. It doubles with each.
	Backoff Duration `json:"backoff,omitempty"`
	// Grace is how long tasks run on without etcd.
	Grace Duration `json:"grace,omitempty"`
	// Retention is how long the job is kept once it has ended.
	Retention    Duration     `json:"retention,omitempty"`
	LocalityWait LocalityWait `json:"localityWait,omitzero"`
	Search       SearchLimit  `json:"search,omitzero"`
}

// A LocalityWait is how long tasks wait for their worker, and then for their rack. Nil means the default.
type LocalityWait struct {
	Worker *Duration `json:"worker,omitempty"`
	Rack   *Duration `json:"rack,omitempty"`
}

// Durations fills in the defaults.
func (w LocalityWait) Durations() (worker, rack Duration) {
	return valueOr(w.Worker, DefaultLocalityWait), valueOr(w.Rack, DefaultLocalityWait)
}

// A SearchLimit stops the search for a job's placement at whichever comes first. Zero steps means no limit on them.
type SearchLimit struct {
	Steps int64    `json:"steps,omitempty"`
	Time  Duration `json:"time,omitempty"`
}

func valueOr[T int | Duration](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

// ID names the job.
func (j *Job) ID() JobID { return JobID{j.User, j.Name} }

// ReservationID names its Reservation.
func (j *Job) ReservationID() ReservationID { return ReservationID{j.User, j.Reservation} }

// QueueName is Queue, with the default filled in.
func (j *Job) QueueName() string { return cmp.Or(j.Queue, DefaultQueue) }

// QueueWith is where it asks to run, given its status's draw, which may be nil. One that names no queue follows its reservation.
func (j *Job) QueueWith(draw *Draw) string {
	if draw == nil {
		return j.QueueName()
	}
	return cmp.Or(j.Queue, draw.Queue, DefaultQueue)
}

// RetryLimit is Retries, with the default filled in.
func (j *Job) RetryLimit() int { return valueOr(j.Retries, DefaultRetries) }

// Tasks counts those of all groups.
func (j *Job) Tasks() (tasks int) {
	for i := range j.Groups {
		tasks += j.Groups[i].Tasks()
	}
	return tasks
}

// Validate returns a *FieldError for the first invalid field.
func (j *Job) Validate() error {
	workerWait, rackWait := j.LocalityWait.Durations()
	var retries error
	if retries = validateRange(j.RetryLimit(), 0, math.MaxInt32); j.LongRunning && j.Retries != nil {
		retries = errors.New("has no meaning in a long-running job, whose tasks are always started again")
	}
	if err := cmp.Or(
		j.ID().Validate(),
		invalid(ValidateQueueName(j.QueueName()), "queue"),
		invalid(validateRange(j.Priority, math.MinInt32, math.MaxInt32), "priority"),
		invalid(validateChoice(j.Policy, Pack, Spread), "policy"),
		j.validateReservation(),
		invalid(retries, "retries"),
		invalid(j.Backoff.validate(), "backoff"),
		invalid(j.Grace.validate(), "grace"),
		invalid(j.Retention.validate(), "retention"),
		invalid(workerWait.validate(), "localityWait", "worker"),
		invalid(rackWait.validate(), "localityWait", "rack"),
		invalid(validateRange(int(j.Search.Steps), 0, math.MaxInt), "search", "steps"),
		invalid(j.Search.Time.validate(), "search", "time"),
	); err != nil {
		return err
	}
	positions, err := j.validateGroups()
	if err != nil {
		return invalid(err, "groups")
	}
	return cmp.Or(invalid(j.validateOrder(positions), "groups"), j.validateRules(positions))
}

func (j *Job) validateReservation() error {
	if j.Reservation != "" {
		return invalid(ValidateName(j.Reservation), "reservation")
	}
	needless := errors.New("has no meaning in a job that names no reservation")
	if j.PerOccurrence {
		return invalid(needless, "perOccurrence")
	} else if at := slices.IndexFunc(j.Groups, func(g Group) bool { return g.Stage != nil }); at >= 0 {
		return invalid(needless, "groups", strconv.Itoa(at), "stage")
	}
	return nil
}

// validateGroups returns their positions by name.
func (j *Job) validateGroups() (map[string]int, error) {
	if len(j.Groups) == 0 {
		return nil, errors.New("must list at least one")
	} else if err := validateLength(len(j.Groups), MaxGroups); err != nil {
		return nil, err
	}
	positions := make(map[string]int, len(j.Groups))
	for i := range j.Groups {
		g := &j.Groups[i]
		if err := g.validate(); err != nil {
			return nil, invalid(err, strconv.Itoa(i))
		} else if _, taken := positions[g.Name]; taken {
			return nil, invalid(fmt.Errorf("%q is listed twice", g.Name), strconv.Itoa(i), "name")
		}
		positions[g.Name] = i
	}
	if tasks := j.Tasks(); tasks > MaxTasksPerJob {
		return nil, fmt.Errorf("come to %d tasks; the limit for a job is %d", tasks, MaxTasksPerJob)
	}
	return positions, nil
}

// validateOrder checks that every group can come due.
func (j *Job) validateOrder(positions map[string]int) error {
	const visiting, sound = 1, 2
	marks := make([]uint8, len(j.Groups))
	var visit func(i int) error
	visit = func(i int) error {
		marks[i] = visiting
		for k, name := range j.Groups[i].After {
			var err error
			switch earlier, found := positions[name]; {
			case j.LongRunning:
				err = errors.New("would wait for ever, since no group of a long-running job succeeds")
			case !found:
				err = fmt.Errorf("the job has no group %.64q", name)
			case marks[earlier] == visiting:
				err = fmt.Errorf("%q cannot succeed before %q has, so neither would start", name, j.Groups[i].Name)
			case marks[earlier] != sound:
				if err := visit(earlier); err != nil {
					return err
				}
			}
			if err != nil {
				return invalid(err, strconv.Itoa(i), "after", strconv.Itoa(k))
			}
		}
		marks[i] = sound
		return nil
	}
	for i := range marks {
		if err := visit(i); err != nil {
			return err
		}
	}
	return nil
}

// A Submission is a job as it is stored.
type Submission struct {
	Job
	// Order ranks jobs that were stored at one revision, oldest first.
	Order int `json:"order,omitempty"`
	// Rerun is a revision of etcd from just before the job was last told to run again.
	Rerun     Incarnation `json:"rerun,omitempty"`
	Cancelled bool        `json:"cancelled,omitempty"`
}

// Run tells apart the runs of jobs that have had this name, given the revision that created this one. It is also their age.
func (s *Submission) Run(created Incarnation) Incarnation { return max(created, s.Rerun) }
