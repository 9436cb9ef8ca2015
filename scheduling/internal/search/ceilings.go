package search

import "math"

// ceilingWork is the most that may be spent on filling a table of ceilings.
const ceilingWork = 1 << 24

// ceilings give, for every room that a worker could have left, the most that tasks could be worth in it
// if there were no laws and no end of each group. Only coarse amounts leave few enough rooms to list.
type ceilings struct {
	// strides turn a room into a position in worths, which is nil if there are too many.
	strides []int64
	largest []int64
	worths  []float64
	// weightless is the worth of the tasks that take no room.
	weightless float64
}

func (in *instance) newCeilings() (c ceilings) {
	cells := int64(1)
	for r := range in.resources {
		largest := int64(0)
		for _, d := range in.domains {
			largest = max(largest, d.largest[r])
		}
		if largest >= ceilingWork/int64(max(16, len(in.active)))/cells {
			return ceilings{}
		}
		c.strides, c.largest, cells = append(c.strides, cells), append(c.largest, largest), cells*(largest+1)
	}
	c.worths = make([]float64, cells)
	return c
}

func (c *ceilings) position(room []int64) (i int64) {
	for r, stride := range c.strides {
		i += room[r] * stride
	}
	return i
}

func (c *ceilings) over(room []int64) float64 {
	if c.worths == nil {
		return math.Inf(1)
	}
	return c.weightless + c.worths[c.position(room)]
}

// raiseCeilings fills the table at the present prices.
func (p *packer) raiseCeilings() {
	c := &p.ceilings
	c.weightless = 0
	clear(c.worths)
	for _, g := range p.order {
		if p.bulks[g] > 0 {
			c.admit(p.size(g), p.prices[g], p.meter)
		} else {
			c.weightless += p.prices[g] * float64(p.groups[g].count)
		}
	}
}

// admit raises the ceilings by any number of tasks of one size, which is not zero.
func (c *ceilings) admit(size []int64, price float64, m *meter) {
	step := c.position(size)
	var walk func(r int, base int64)
	walk = func(r int, base int64) {
		if r > 0 {
			for room := size[r]; room <= c.largest[r]; room++ {
				walk(r-1, base+room*c.strides[r])
			}
			return
		}
		m.spend(2 + int(c.largest[0])/3)
		for i := base + size[0]; i <= base+c.largest[0]; i++ {
			if worth := c.worths[i-step] + price; worth > c.worths[i] {
				c.worths[i] = worth
			}
		}
	}
	walk(len(size)-1, 0)
}
