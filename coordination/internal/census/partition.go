package census

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// Health is how a partition is doing. The worse is the greater.
type Health uint8

// A partition has the worst of these that applies.
const (
	Ready    Health = iota
	Starting        // a replica is starting, stopping or changing role
	Moving          // a replica is on its way to another worker
	Short           // it has fewer replicas than it should
	Failing         // a handler has failed lately, or will not stop
	Down            // it has no primary, and none is on its way
	Healths
)

func (h Health) String() string {
	return [...]string{"ready", "starting", "moving", "short", "failing", "down"}[h]
}

// A Partition is one of a set's.
type Partition struct {
	Set  *Set
	Name string
	// Wanted is how many replicas it should have. That is none once it has left its set.
	Wanted int32
	Health Health

	held             []*Replica
	touched, counted bool
}

// Replicas lists the primary first.
func (p *Partition) Replicas() []*Replica {
	return slices.SortedFunc(slices.Values(p.held), func(x, y *Replica) int {
		return cmp.Or(one(y.Primary)-one(x.Primary), cmp.Compare(x.Number, y.Number), cmp.Compare(x.Token, y.Token), CompareNames(x.Worker.Name, y.Worker.Name))
	})
}

// Spec is what is declared of it, with any pin that was made apart from that.
func (p *Partition) Spec() model.Partition {
	spec, added := p.Set.added[p.Name]
	if listed := p.Set.Partitions.Named; !added {
		if at := slices.IndexFunc(listed, func(other model.Partition) bool { return other.Name == p.Name }); at >= 0 {
			spec = listed[at]
		}
	}
	spec.Params, spec.Pin = p.Set.Params.With(spec.Params), cmp.Or(p.Set.pins[p.Name], spec.Pin)
	return spec
}

// A Move takes a replica from one worker to another. From is empty once the source has stopped.
type Move struct{ From, To string }

// Moves lists those that are in flight.
func (p *Partition) Moves() (moves []Move) {
	replicas := p.Replicas()
	for _, r := range replicas {
		if r.MovingTo != "" {
			moves = append(moves, Move{r.Worker.Name, r.MovingTo})
		}
	}
	for _, r := range replicas {
		if r.Arriving && !slices.ContainsFunc(moves, func(m Move) bool { return m.To == r.Worker.Name }) {
			moves = append(moves, Move{To: r.Worker.Name})
		}
	}
	return moves
}

func (p *Partition) touch() {
	if s := p.Set; !p.touched {
		if len(s.touched) == 0 {
			s.census.untidy[s] = true
		}
		p.touched, s.touched = true, append(s.touched, p)
	}
}

func (p *Partition) judge() {
	s := p.Set
	s.ByHealth[p.Health] -= one(p.counted)
	var moving bool
	p.Health, moving = p.health()
	p.touched, p.counted = false, p.Wanted > 0
	s.ByHealth[p.Health] += one(p.counted)
	if delete(s.moving, p); moving {
		s.moving[p] = true
	}
	if p.Wanted == 0 && len(p.held) == 0 {
		delete(s.byName, p.Name)
	}
}

func (p *Partition) health() (health Health, moving bool) {
	var active, primaries, changing, troubled int
	for _, r := range p.held {
		if !r.Parked {
			active, primaries = active+one(r.State != model.Stopping), primaries+one(r.Primary)
			changing, troubled = changing+one(r.State != model.Ready), troubled+one(r.Troubled())
			moving = moving || r.MovingTo != "" || r.Arriving
		}
	}
	switch {
	case primaries == 0 && changing == 0 && !moving:
		return Down, moving
	case troubled > 0:
		return Failing, moving
	case moving:
		return Moving, moving
	case active < int(p.Wanted):
		return Short, moving
	case changing > 0:
		return Starting, moving
	default:
		return Ready, moving
	}
}
