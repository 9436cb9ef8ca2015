package place

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A Forecast counts the room that a gang would have once some tasks had ended. It counts only resources, and changes nothing.
type Forecast struct {
	groups []*Group
	total  size
	// free has, for each worker that the gang could use, an amount for each of total.
	free  []vector
	sum   []model.Total
	rooms []int // for each of groups, were it alone
}

// Forecast begins with the room that there is now.
func (j *Job) Forecast() *Forecast {
	j.prepare()
	f := &Forecast{groups: slices.Clone(j.queue[:min(len(j.queue), maxBulks)]), total: j.total(), free: make([]vector, len(j.cluster.nodes))}
	f.sum, f.rooms = make([]model.Total, len(f.total)), make([]int, len(f.groups))
	amounts := make(vector, len(f.free)*len(f.total))
	for _, v := range j.views() {
		for _, n := range v.roll().nodes {
			if f.free[n.id] != nil {
				continue
			}
			f.free[n.id], amounts = amounts[:len(f.total)], amounts[len(f.total):]
			for i, need := range f.total {
				s := n.find(need.Name)
				f.free[n.id][i] = s.capacity - s.aside - s.used
			}
			f.count(n, +1)
		}
	}
	return f
}

func (j *Job) views() (views []*view) {
	for _, g := range j.queue {
		if !slices.Contains(views, g.shape.view) {
			views = append(views, g.shape.view)
		}
	}
	return views
}

func (f *Forecast) count(n *node, sign int) {
	free := f.free[n.id]
	for i, amount := range free {
		f.sum[i].Add(max(0, amount), sign)
	}
	for k, g := range f.groups {
		room := model.Amount(g.demand.Count)
		for i, need := range f.total {
			if each := g.size.Of(need.Name); each > 0 {
				room = min(room, max(0, free[i])/each)
			}
		}
		if len(f.groups) == 1 || g.shape.view.standing(n) != barred {
			f.rooms[k] += sign * int(room)
		}
	}
}

// End takes a task to have ended, or if sign is -1 takes that back.
func (f *Forecast) End(s Seat, sign int) {
	if free := f.free[s.Worker]; free != nil {
		n := f.groups[0].job.cluster.nodes[s.Worker]
		f.count(n, -1)
		for i, need := range f.total {
			free[i] += model.Amount(sign) * s.size.Of(need.Name)
		}
		f.count(n, +1)
	}
}

// Enough reports whether each group would have room, and all of them enough in sum.
func (f *Forecast) Enough() bool {
	for i, need := range f.total {
		if f.sum[i].Amount() < need.Amount {
			return false
		}
	}
	for k, g := range f.groups {
		if f.rooms[k] < g.demand.Count {
			return false
		}
	}
	return true
}

// spare is what the gang would leave.
func (f *Forecast) spare() size {
	spare := slices.Clone(f.total)
	for i, need := range f.total {
		spare[i].Amount = f.sum[i].Less(model.TotalOf(need.Amount, 1)).Amount()
	}
	return spare
}
