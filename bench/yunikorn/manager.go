package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/coordinator/coordinator/model"
)

// A manager is the resource manager that the core answers to. The core has no placement rules of its own, and asks
// its manager about each node that it tries. It waits for each allocation to be taken in, so those calls never overlap.
type manager struct {
	nodes        si.NodeRequest
	applications si.ApplicationRequest
	asks         si.AllocationRequest

	tasks       map[string]task // by the key of its ask
	accepted    int             // nodes
	assignments []model.Assignment
	outcomes    chan error
}

type task struct {
	model.Task
	group *group
}

type group struct {
	maxPer int
	apart  []*group
	on     map[string]int // by worker
}

func resourceOf(amounts model.Resources) *si.Resource {
	r := &si.Resource{Resources: map[string]*si.Quantity{}}
	for name, amount := range amounts {
		r.Resources[name] = &si.Quantity{Value: int64(amount)}
	}
	return r
}

func newManager(workers []model.Worker, jobs []model.Job, queues []string) (*manager, error) {
	m := &manager{tasks: map[string]task{}, outcomes: make(chan error, 1)}
	m.nodes.RmID, m.applications.RmID, m.asks.RmID = managerID, managerID, managerID
	for _, w := range workers {
		m.nodes.Nodes = append(m.nodes.Nodes, &si.NodeInfo{
			NodeID: w.Name, Action: si.NodeInfo_CREATE, Attributes: map[string]string{}, SchedulableResource: resourceOf(w.Capacity),
		})
	}
	for i := range jobs {
		if err := m.add(&jobs[i], queues[i]); err != nil {
			return nil, fmt.Errorf("job %s: %w", jobs[i].ID(), err)
		}
	}
	m.assignments = make([]model.Assignment, 0, len(m.tasks))
	return m, nil
}

func (m *manager) add(job *model.Job, queue string) error {
	m.applications.New = append(m.applications.New, &si.AddApplicationRequest{
		ApplicationID: job.ID().String(), QueueName: queue, Ugi: &si.UserGroupInformation{User: job.User, Groups: []string{job.User}},
	})
	groups := map[model.GroupRef]*group{}
	for _, spec := range job.Groups {
		g := &group{maxPer: spec.MaxPer[model.WorkerScope], on: map[string]int{}}
		groups[model.GroupRef{Group: spec.Name}] = g
		for index := range spec.Tasks() {
			key := strconv.Itoa(len(m.tasks))
			m.tasks[key] = task{model.Task{User: job.User, Job: job.Name, Group: spec.Name, Index: index}, g}
			m.asks.Allocations = append(m.asks.Allocations, &si.Allocation{
				AllocationKey: key, ApplicationID: job.ID().String(), ResourcePerAlloc: resourceOf(spec.Resources),
			})
		}
	}
	for _, rule := range job.Apart {
		if len(rule.Groups) != 2 || rule.Over() != model.WorkerScope || groups[rule.Groups[0]] == nil || groups[rule.Groups[1]] == nil {
			return errors.New("an apart rule must be over workers, and list two of the job's own groups")
		}
		x, y := groups[rule.Groups[0]], groups[rule.Groups[1]]
		x.apart, y.apart = append(x.apart, y), append(y.apart, x)
	}
	return nil
}

// await waits for the outcome of a request, if that could be sent.
func (m *manager) await(sending error) error {
	if sending != nil {
		return sending
	}
	select {
	case err := <-m.outcomes:
		return err
	case <-time.After(patience):
		return fmt.Errorf("not done after %v", patience)
	}
}

func (m *manager) UpdateNode(response *si.NodeResponse) error {
	if m.accepted += len(response.Accepted); len(response.Rejected) > 0 {
		m.outcomes <- errors.New(response.Rejected[0].Reason)
	} else if m.accepted == len(m.nodes.Nodes) {
		m.outcomes <- nil
	}
	return nil
}

func (m *manager) UpdateApplication(response *si.ApplicationResponse) error {
	if len(response.Rejected) > 0 {
		m.outcomes <- errors.New(response.Rejected[0].Reason)
	}
	return nil
}

func (m *manager) UpdateAllocation(response *si.AllocationResponse) error {
	for _, allocation := range response.New {
		t := m.tasks[allocation.AllocationKey]
		t.group.on[allocation.NodeID]++
		m.assignments = append(m.assignments, model.Assignment{Worker: allocation.NodeID, Task: &t.Task})
	}
	if len(response.RejectedAllocations) > 0 {
		m.outcomes <- errors.New(response.RejectedAllocations[0].Reason)
	} else if len(m.assignments) == len(m.tasks) {
		m.outcomes <- nil
	}
	return nil
}

var errRule = errors.New("a rule forbids it")

func (m *manager) Predicates(args *si.PredicatesArgs) error {
	g := m.tasks[args.AllocationKey].group
	if g.maxPer > 0 && g.on[args.NodeID] >= g.maxPer || slices.ContainsFunc(g.apart, func(other *group) bool { return other.on[args.NodeID] > 0 }) {
		return errRule
	}
	return nil
}

// The core requires these, and with preemption and events off has no use for them.

func (*manager) PreemptionPredicates(*si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	return &si.PreemptionPredicatesResponse{}
}

func (*manager) SendEvent([]*si.EventRecord) {}

func (*manager) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}
