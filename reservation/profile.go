package reservation

import (
	"unique"

	"github.com/coordinator/coordinator/model"
)

type resource = unique.Handle[string]

// A profile is what is booked of each resource over time.
type profile []column

type column struct {
	resource resource
	*curve
}

// find returns nil for a resource that has never been booked.
func (p profile) find(r resource) *curve {
	for _, c := range p {
		if c.resource == r {
			return c.curve
		}
	}
	return nil
}

func (p *profile) of(r resource) *curve {
	c := p.find(r)
	if c == nil {
		c = &curve{}
		*p = append(*p, column{r, c})
	}
	return c
}

// add books some tasks, or with a negative number takes them off.
func (p *profile) add(over span, size model.Size, tasks int) {
	for _, need := range size {
		p.of(need.Name).add(over, amountOf(need, tasks))
	}
}

func amountOf(need model.Need, tasks int) wide { return widen(need.Amount).times(int64(tasks)) }
