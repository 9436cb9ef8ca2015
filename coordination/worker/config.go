package worker

import (
	"cmp"
	"errors"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/model"
)

// Defaults of Config.
const (
	DefaultTTL             = lease.DefaultTTL
	DefaultHandoverTimeout = 20 * time.Second
	DefaultStopTimeout     = 10 * time.Second
)

// Config describes a worker. Only Client and Name are required.
type Config struct {
	Client *clientv3.Client
	// Name is the worker's in the cluster. While another process has it, Run waits.
	Name string
	// Address is where clients reach the worker. Routers know only workers that have one,
	// and a gang's tasks are told each other's.
	Address  string
	Labels   map[string]string
	Pool     string
	Capacity model.Resources
	// Devices lists ids by resource, and each task gets its own. A resource that has no Capacity has one for each.
	Devices model.Devices
	// Slots is how many it has for tasks. A slot serves one job. Nil means no limit.
	Slots *int
	// Weight is its share of each set. The default is 1.
	Weight float64
	// MaxReplicas counts over all sets. Nil means no limit.
	MaxReplicas *int
	// MaxMoving is how many replicas may be on their way to it at once. Zero means no limit.
	MaxMoving int
	Accepts   model.Accepts
	// Cordoned and Draining are as if an operator had said so, but last as long as Run does.
	Cordoned, Draining bool
	// OnDisk, if set, lists by set the partitions whose state the worker has, so that they go back to it first.
	// It is called before each registration, soon after handlers return, and twice a minute; never twice at once.
	OnDisk func() map[string][]string

	// Prefix is where the cluster's keys are. The default is /coordinator/.
	Prefix string

	// TTL is how long after its last renewal the worker's replicas go to others.
	// It is rounded up to whole seconds, and etcd may raise it.
	TTL time.Duration
	// HandoverTimeout is how long an exiting worker goes on serving while others take its replicas.
	HandoverTimeout time.Duration
	// StopTimeout is how long it then waits for the handlers that are left to return.
	// It is also how long a handler has to acknowledge a change of role, and to return before it is shown as stuck.
	// A task that is preempted has its queue's stopTimeout to return instead.
	StopTimeout time.Duration
	// StopMargin is added to either wait for a handler to return. It is for handlers that use force only at their StopDeadline.
	StopMargin time.Duration
	// LeaveOnExit makes every exit one for good, as ErrLeaving does.
	LeaveOnExit bool

	Logger hclog.Logger
	// Monitor, if set, gives the host the worker's figures, and says whether it is ready. It serves one Run at a time.
	Monitor *Monitor
	// OnRenewal, if set, is told the earliest that the lease can expire, each time that moves,
	// before any handler relies on it. It is for arming a watchdog, and must be quick.
	OnRenewal func(expiry time.Time, ttl time.Duration)
}

func (c *Config) complete(handler Handler) error {
	if c.Client == nil || handler == nil {
		return errors.New("a client and a handler are required")
	}
	if min(c.TTL, c.HandoverTimeout, c.StopTimeout, c.StopMargin) < 0 {
		return errors.New("a TTL or timeout is negative")
	}
	c.TTL = cmp.Or(c.TTL, DefaultTTL)
	c.HandoverTimeout = cmp.Or(c.HandoverTimeout, DefaultHandoverTimeout)
	c.StopTimeout = cmp.Or(c.StopTimeout, DefaultStopTimeout)
	if c.Logger == nil {
		c.Logger = hclog.New(&hclog.LoggerOptions{Name: "worker", Level: hclog.Warn})
	}
	c.Logger = c.Logger.With("worker", c.Name)
	return c.spec().Validate()
}

func (c *Config) spec() model.Worker {
	return model.Worker{
		Name: c.Name, Address: c.Address, Labels: c.Labels, Pool: c.Pool, Capacity: c.Capacity, Weight: c.Weight,
		MaxReplicas: c.MaxReplicas, MaxMoving: c.MaxMoving, Accepts: c.Accepts, Cordoned: c.Cordoned, Draining: c.Draining,
		Devices: c.Devices, Slots: c.Slots, AwaitsWelcome: c.Monitor != nil,
	}
}
