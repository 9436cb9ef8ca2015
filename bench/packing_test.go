package bench_test

import "slices"

// A tally counts tasks by their size's place in a menu.
type tally [6]int16

// A packer decides exactly whether tasks fit on workers that are all alike.
type packer struct {
	menu  []bulk
	known map[packing]bool
}

type packing struct {
	tasks   tally
	workers int
}

func (p *packer) bulkOf(tasks tally) (sum bulk) {
	for i, size := range p.menu {
		sum = sum.plus(size.times(int(tasks[i])))
	}
	return sum
}

func (p *packer) fits(tasks tally, workers int) bool {
	first := slices.IndexFunc(tasks[:], func(n int16) bool { return n > 0 })
	if first < 0 || !eachWorker.times(workers).holds(p.bulkOf(tasks)) {
		return first < 0
	}
	key := packing{tasks, workers}
	fits, known := p.known[key]
	if !known {
		tasks[first]-- // it has to go somewhere, and one worker is as good as another
		fits = p.fill(tasks, first, eachWorker.less(p.menu[first]), workers-1)
		p.known[key] = fits
	}
	return fits
}

// fill tries each way to fill one worker's room with the sizes from one on, and the rest on the other workers.
func (p *packer) fill(tasks tally, from int, room bulk, others int) bool {
	full := true
	for i, size := range p.menu {
		if tasks[i] == 0 || !room.holds(size) {
			continue
		}
		rest := tasks
		rest[i]--
		if full = false; i >= from && p.fill(rest, i, room.less(size), others) {
			return true
		}
	}
	return full && p.fits(tasks, others)
}
