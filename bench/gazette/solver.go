package main

import (
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.gazette.dev/core/allocator"
)

const nobody = -1

// measureSolver starts both the join and the leave from the cold result.
func measureSolver(c cluster) (measured steps, err error) {
	var cold []allocator.Assignment
	if measured.Cold, cold, err = c.solve(c.members, nobody, nil); err != nil {
		return measured, err
	}
	if measured.Join, _, err = c.solve(c.members+1, nobody, cold); err != nil {
		return measured, err
	}
	measured.Leave, _, err = c.solve(c.members, c.leaver, cold)
	return measured, err
}

// solve times the solver only, and not the indexing of the state that it reads.
func (c cluster) solve(members, gone int, held []allocator.Assignment) (step, []allocator.Assignment, error) {
	ks := newKeySpace()
	state, entries := c.observe(ks), c.allItems(ks)
	for m := range members {
		if m != gone {
			entries = append(entries, c.member(ks, m))
		}
	}
	for _, a := range held {
		if a.MemberSuffix != nameOf(gone) {
			entries = append(entries, entry{key: allocator.AssignmentKey(ks, a)})
		}
	}
	if err := ks.Apply(creationOf(entries)); err != nil {
		return step{}, nil, err
	}

	desired := make([]allocator.Assignment, 0, len(held)) // the allocator reuses its last answer's memory
	began := startClock()
	desired = allocator.SolveDesiredAssignments(state, desired)
	took := time.Since(began)

	// The solver leaves slots to the allocator, which numbers those of a new item in this order.
	for i := 1; i < len(desired); i++ {
		if desired[i].ItemID == desired[i-1].ItemID {
			desired[i].Slot = desired[i-1].Slot + 1
		}
	}
	seats, err := seatsOf(desired)
	return step{Took: took, Seats: seats}, desired, err
}

func creationOf(entries []entry) clientv3.WatchResponse {
	response := clientv3.WatchResponse{Header: etcdserverpb.ResponseHeader{Revision: 1}}
	for _, e := range entries {
		response.Events = append(response.Events, &clientv3.Event{Type: mvccpb.PUT, Kv: &mvccpb.KeyValue{
			Key: []byte(e.key), Value: []byte(e.value), CreateRevision: 1, ModRevision: 1, Version: 1,
		}})
	}
	return response
}
