package place

import (
	"github.com/coordinator/coordinator/model"
)

// A basis is the room that a search had to work with. Tasks come and go all the time on a busy cluster,
// but a search that found no place need not be made again until some worker has more to offer than it had.
type basis struct {
	at    stamp
	total size // what all the tasks need, beyond which more makes no difference
	tasks int
	room  map[*node]vector // for each of total, and then in free slots
}

func newBasis(j *Job, nodes []*node) *basis {
	b := &basis{at: j.cluster.clock, total: j.total(), tasks: j.wanted, room: make(map[*node]vector, len(nodes))}
	for _, n := range nodes {
		b.room[n] = b.offer(n)
	}
	return b
}

func (b *basis) offer(n *node) vector {
	room := make(vector, 0, len(b.total)+1)
	for _, need := range b.total {
		room = append(room, min(need.Amount, n.free(need.Name)))
	}
	return append(room, model.Amount(min(b.tasks, n.freeSlots())))
}

// outgrown reports whether some worker has more to offer now. It assumes that their specs have not changed.
func (b *basis) outgrown(c *Cluster) bool {
	for n := range c.freed.since(b.at) {
		if had, included := b.room[n]; included && !had.holds(b.offer(n)) {
			return true
		}
	}
	b.at = c.clock
	return false
}
