package balance

import (
	"encoding/binary"
	"maps"
	"slices"
)

// cohorts numbers the workers that have one weight, and that every set's rules see alike. It is cleared when the rules change.
type cohorts struct {
	numbers map[string]int32 // from 1
	of      []int32          // by worker, or 0 if it is yet to be worked out
}

func (c *cohorts) forget(w Worker) {
	if int(w) < len(c.of) {
		c.of[w] = 0
	}
}

func (c *cohorts) prepare(f *fleet, byKey map[string]*layout) {
	// Numbers outlast their workers, until there are too many.
	if c.numbers == nil || len(c.numbers) > 2*f.ids() {
		*c = cohorts{numbers: map[string]int32{}}
	}
	c.of = extend(c.of, f.ids())
	var (
		layouts []*layout
		key     []byte
	)
	for _, w := range f.members {
		if c.of[w] != 0 {
			continue
		}
		if layouts == nil {
			for _, name := range slices.Sorted(maps.Keys(byKey)) {
				layouts = append(layouts, byKey[name])
			}
		}
		key = binary.AppendVarint(key[:0], f.workers[w].weight)
		for _, l := range layouts {
			if key = append(key, byte(count(l.admits[w]))); l.admits[w] && l.Zone != nil {
				key = append(binary.AppendVarint(key, int64(len(l.zone[w]))), l.zone[w]...)
			}
		}
		if c.of[w] = c.numbers[string(key)]; c.of[w] == 0 {
			c.of[w] = int32(len(c.numbers) + 1)
			c.numbers[string(key)] = c.of[w]
		}
	}
}
