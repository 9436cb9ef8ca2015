package worker

import (
	"fmt"
	"sync/atomic"

	"github.com/coordinator/coordinator/internal/bell"
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/model"
)

// slots is all the replicas of one incarnation of a worker, and the pages that they were granted on.
type slots struct {
	*runner
	book[*slot]
	lease           *lease.Lease
	handlerReturned bell.Bell

	byID     map[model.PartitionID]*slot
	toSample []*Assignment
	closing  error // why every handler has to stop
	census   map[RoleState]int
	// welcomed means that the leader has granted this incarnation its share.
	welcomed atomic.Bool

	// Slots change in runs that are alike, so this is likely to be wanted again.
	lastHolding *model.Holding
	// holdings is where each report is put together.
	holdings []model.Holding
}

func newSlots(r *runner, l *lease.Lease) *slots {
	return &slots{runner: r, book: newBook[*slot](r.unreported), lease: l, handlerReturned: bell.New(), census: map[RoleState]int{}}
}

func (ss *slots) share(h *model.Holding) *model.Holding {
	if ss.lastHolding == nil || *ss.lastHolding != *h {
		ss.lastHolding = new(*h)
	}
	return ss.lastHolding
}

func (ss *slots) release(s *slot) {
	s.released = true
	ss.tally(s.reported, -1)
	delete(ss.byID, s.id())
	ss.touch(s.page)
	if len(ss.byID) == 0 {
		ss.emptied.Ring()
	}
}

// changeAll runs an update under the lock, and then lets every slot act on it.
func (ss *slots) changeAll(update func()) {
	ss.mu.Lock()
	defer ss.unlock()
	update()
	for _, s := range ss.byID {
		s.reconcile()
	}
}

func (ss *slots) len() int {
	count, _ := ss.left()
	return count
}

// left counts the slots, and names one.
func (ss *slots) left() (count int, example string) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	for id := range ss.byID {
		return len(ss.byID), fmt.Sprintf("partition %q of set %q", id.Partition, id.Set)
	}
	return 0, ""
}
