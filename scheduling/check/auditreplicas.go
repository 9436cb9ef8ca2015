package check

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A Set is a partition set as an audit needs it.
type Set struct {
	History
	// Spec is nil if it cannot be read, or has been Deleted.
	Spec    *model.PartitionSet
	Deleted bool
	// Added are its partitions that have records of their own.
	Added []model.Partition
	// Done means that its status says that nothing of it is under way, or waits.
	Done bool
}

type auditedSet struct {
	Set
	// wanted has the replicas of those that are not just numbered.
	wanted     map[string]int
	partitions map[string]*tenancy
	spare      []tenancy
}

// A tenancy is who has one partition.
type tenancy struct {
	hosts   []*host
	few     [3]*host // spares most the allocation of hosts
	primary *host
}

// Set takes in one that has a spec or a status.
func (a *Audit) Set(name string, set Set) {
	s := &auditedSet{Set: set, wanted: map[string]int{}, partitions: map[string]*tenancy{}}
	if a.sets[name] = s; set.Spec != nil {
		for _, p := range slices.Concat(set.Spec.Partitions.Named, set.Added) {
			s.wanted[p.Name] = set.Spec.ReplicasOf(p)
		}
	}
}

func (s *auditedSet) size() model.Resources {
	if s.Spec == nil {
		return nil
	}
	return s.Spec.Resources
}

func (s *auditedSet) replicasOf(partition string) int {
	if replicas, listed := s.wanted[partition]; listed {
		return replicas
	} else if _, numbered := s.Spec.Partitions.Number(partition); numbered {
		return s.Spec.ReplicasOf(model.Partition{})
	}
	return 0
}

// excuse is the verdict on a breach between the set's spec and a worker's.
func (s *auditedSet) excuse(h *host) ruling {
	return unless((s.Changed || h.Changed) && (s.Unseen || h.Unseen || !s.Done), pending)
}

func (s *auditedSet) tenancy(partition string) *tenancy {
	t := s.partitions[partition]
	if t == nil {
		if len(s.spare) == 0 {
			s.spare = make([]tenancy, 1+min(len(s.partitions), 1024))
		}
		t, s.spare = &s.spare[0], s.spare[1:]
		t.hosts, s.partitions[partition] = t.few[:0], t
	}
	return t
}

type partitionName model.PartitionID

func (id partitionName) String() string {
	return fmt.Sprintf("partition %s of %s", id.Partition, id.Set)
}

// Page takes in one of grants, with the report that answers it. That is the zero value if there is none.
func (a *Audit) Page(page model.Page, report model.Report) {
	h, answered := a.liveHost(page.Worker, page.Incarnation), report.Incarnation == page.Incarnation
	holdings := make(map[model.PartitionID]*model.Holding, len(report.Holdings))
	for i := 0; answered && i < len(report.Holdings); i++ {
		holdings[report.Holdings[i].ID()] = &report.Holdings[i]
	}
	highest := page.Token
	for i := range page.Grants {
		g := &page.Grants[i]
		if a.sets[g.Set] == nil {
			a.Set(g.Set, Set{Deleted: true, Done: true})
		}
		s, holding := a.sets[g.Set], holdings[g.ID()]
		// The leader may have acted on a release, and not yet have written this page again.
		released := g.Withdrawn != 0 && holding == nil && (g.Parked || !answered || report.Seen >= g.Withdrawn)
		switch highest = max(highest, g.Token); {
		case released:
		case h == nil:
			a.note(a.pendingUnlessDone(s.Done && a.standing.Settled), RuleLiveWorker, partitionName(g.ID()), "it is granted to %s, which has gone", page.Worker)
		default:
			a.hold(h, s, g, holding)
		}
	}
	a.checkToken(page.PageID, highest)
}

// hold enters a replica that a live worker may be running. The holding is nil if the worker has not reported it.
func (a *Audit) hold(h *host, s *auditedSet, g *model.Grant, holding *model.Holding) {
	t := s.tenancy(g.Partition)
	if slices.Contains(t.hosts, h) {
		a.note(violation, model.RuleOnePerWorker, partitionName(g.ID()), "%s has it twice", h.name)
		return
	}
	t.hosts, h.replicas = append(t.hosts, h), h.replicas+1
	a.report.Replicas++
	// A demotion counts from when the worker reports it.
	if g.Role == model.Primary || holding != nil && holding.Role == model.Primary && holding.State != model.Lost && holding.State != model.Failed {
		if t.primary != nil {
			a.note(violation, RuleOnePrimary, partitionName(g.ID()), "both %s and %s may be its primary", t.primary.name, h.name)
		}
		t.primary = h
	}
	// In place of a spec that cannot be read, the leader keeps the last that could, of whichever incarnation.
	current := !s.Deleted && (s.Spec == nil || g.SetIncarnation == s.Incarnation)
	if current {
		h.sets[s]++
	}
	switch {
	case g.Withdrawn != 0:
	case !current:
		a.note(a.pendingUnlessDone(s.Done), RuleAskedFor, partitionName(g.ID()), "it is on %s, and its set has been deleted", h.name)
	case s.Spec != nil && h.spec != nil:
		a.checkReplica(h, s, g)
	}
}

func (a *Audit) checkReplica(h *host, s *auditedSet, g *model.Grant) {
	if wanted := s.replicasOf(g.Partition); g.Replica >= wanted {
		a.note(a.pendingUnlessDone(s.Done), RuleAskedFor, partitionName(g.ID()), "%s has replica number %d, and the set asks for %d", h.name, g.Replica, wanted)
	}
	if rule, why := bars(s.Spec, h.spec); rule != "" {
		a.note(s.excuse(h), rule, partitionName(g.ID()), "it is on %s, which %s", h.name, why)
	} else if h.spec.Draining {
		a.note(a.pendingUnlessDone(s.Done), model.RuleState, partitionName(g.ID()), "it is on %s, which is draining", h.name)
	}
}
