package promise

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A unit is a partition or a task.
type unit struct {
	partition model.PartitionID
	task      model.TaskID
}

func (u unit) isTask() bool { return u.task != model.TaskID{} }

func (u unit) String() string {
	if u.isTask() {
		return "task " + u.task.String()
	}
	return fmt.Sprintf("partition %s/%s", u.partition.Set, u.partition.Partition)
}

func (h Hold) unit() unit { return unit{h.Partition, h.Task} }

// exclusive reports whether only one worker may have it.
func (h Hold) exclusive() bool { return h.Role != model.Standby }

// A grant is the first appearance of some terms on a worker's page, or of their withdrawal.
type grant struct {
	unit
	token       model.Token
	worker      string
	incarnation model.Incarnation
	// revision wrote it, on the strength of what etcd held at view.
	revision, view int64
	// One of these is nil.
	replica *model.Grant
	attempt *model.TaskGrant
	// placed is the grant that brought the unit to the worker. It is this one, unless only the terms have changed.
	placed *grant
}

func (g *grant) String() string {
	return fmt.Sprintf("%v on %s (token %d, revision %d)", g.unit, g.worker, g.token, g.revision)
}

func (a *archive) readReplicaGrants(id model.PageID, revision int64) {
	page, before := a.pages.at(id, revision).value, a.pages.at(id, revision-1).value
	if page == nil {
		return
	}
	for i := range page.Grants {
		replica := &page.Grants[i]
		var was model.Grant
		if before != nil && before.Incarnation == page.Incarnation {
			if at := slices.IndexFunc(before.Grants, func(old model.Grant) bool { return old.ID() == replica.ID() }); at >= 0 {
				was = before.Grants[at]
			}
		}
		active := was.Token != 0 && was.Withdrawn == 0
		if active == (replica.Withdrawn == 0) && (!active || was.Token == replica.Token) {
			continue
		}
		g := &grant{unit: unit{partition: replica.ID()}, token: replica.Token, worker: id.Worker, incarnation: page.Incarnation, revision: revision, replica: replica}
		if g.placed = g; active {
			g.placed = a.lastGrant(g).placed
		}
		if replica.Withdrawn == 0 {
			a.grants = append(a.grants, g)
		} else {
			a.withdrawals = append(a.withdrawals, g)
		}
	}
}

func (a *archive) lastGrant(like *grant) *grant {
	for _, g := range slices.Backward(a.grants) {
		if g.unit == like.unit && g.worker == like.worker {
			return g
		}
	}
	return like
}

func (a *archive) readTaskGrants(id model.PageID, revision int64) {
	page, before := a.taskPages.at(id, revision).value, a.taskPages.at(id, revision-1).value
	if page == nil {
		return
	}
	for i := range page.Grants {
		attempt := &page.Grants[i]
		same := func(old model.TaskGrant) bool { return old.Token == attempt.Token && old.ID() == attempt.ID() }
		if attempt.Withdrawn == 0 && attempt.Adrift == 0 && (before == nil || !slices.ContainsFunc(before.Grants, same)) {
			g := &grant{unit: unit{task: attempt.ID()}, token: attempt.Token, worker: id.Worker, incarnation: page.Incarnation, revision: revision, attempt: attempt}
			g.placed, a.grants = g, append(a.grants, g)
		}
	}
}

// A tenure is a hold, with the grant that it rested on.
type tenure struct {
	Hold
	grant *grant
}

// tenures are in the order of their starts.
func (a *archive) tenures() ([]tenure, error) {
	type terms struct {
		unit
		worker string
		token  model.Token
	}
	grants := make(map[terms]*grant, len(a.grants))
	for _, g := range slices.Backward(a.grants) {
		grants[terms{g.unit, g.worker, g.token}] = g
	}
	tenures := make([]tenure, len(a.Holds))
	for i, h := range a.Holds {
		if tenures[i] = (tenure{h, grants[terms{h.unit(), h.Worker, h.Token}]}); tenures[i].grant == nil {
			return nil, fmt.Errorf("%s held %v under token %d, which it was never granted", h.Worker, h.unit(), h.Token)
		}
	}
	return tenures, nil
}
