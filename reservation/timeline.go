package reservation

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A timeline is what is booked on one worker: a row of levels, one for each resource, from each instant at which any changes.
// Seating reads those of many workers over a few rows each, which is several times faster in a flat table than in curves.
type timeline struct {
	resources []resource
	// pages begin with a row of zeros from before all time, unless there are none.
	pages []page
}

// A page has few enough rows that one is soon inserted.
type page struct {
	first  instant
	starts []instant
	levels []model.Amount
	// peaks are of each resource. They are empty until they are needed, and after each change.
	peaks []model.Amount
}

const rowsPerPage = 64

// A row is a place in a timeline.
type row struct{ page, index int }

// rowAt is the one that holds at an instant. There must be pages.
func (t *timeline) rowAt(at instant) (r row) {
	at = max(at, -1)
	for n := len(t.pages); n > 1; n -= n / 2 {
		r.page += n / 2 & ifNoLater(t.pages[r.page+n/2].first, at)
	}
	starts := t.pages[r.page].starts
	for n := len(starts); n > 1; n -= n / 2 {
		r.index += n / 2 & ifNoLater(starts[r.index+n/2], at)
	}
	return r
}

// ifNoLater is a mask of ones or of zeros, since a branch of a binary search is mispredicted half of the time.
func ifNoLater(a, b instant) int { return int((a - b - 1) >> 63) }

func (t *timeline) next(r row) row {
	if r.index+1 < len(t.pages[r.page].starts) {
		return row{r.page, r.index + 1}
	}
	return row{r.page + 1, 0}
}

// start is never for the place after the last row.
func (t *timeline) start(r row) instant {
	if r.page == len(t.pages) {
		return never
	}
	return t.pages[r.page].starts[r.index]
}

func (t *timeline) levels(r row) []model.Amount {
	width := len(t.resources)
	return t.pages[r.page].levels[r.index*width:][:width]
}

// add books some tasks, or with a negative number takes them off. It returns the steps that this took beyond the usual.
func (t *timeline) add(over span, size model.Size, tasks int) (steps int) {
	if over.empty() || len(size) == 0 {
		return 0
	} else if t.pages == nil {
		t.pages = []page{{first: -never, starts: []instant{-never}}}
	}
	for _, need := range size {
		if !slices.Contains(t.resources, need.Name) {
			t.addColumn(need.Name)
		}
	}
	t.cut(over.end)
	first, last, rows := t.cut(over.start), row{}, 0
	for _, need := range size {
		column := slices.Index(t.resources, need.Name)
		for last = first; t.start(last) < over.end; last, rows = t.next(last), rows+1 {
			p := &t.pages[last.page]
			p.levels[last.index*len(t.resources)+column] += need.Amount * model.Amount(tasks)
			p.peaks = p.peaks[:0]
		}
	}
	t.heal(last)
	if t.heal(first); len(t.pages) == 1 && len(t.pages[0].starts) == 1 {
		*t = timeline{}
	}
	return rows / rowsPerPage
}

func (t *timeline) addColumn(r resource) {
	width := len(t.resources)
	for i := range t.pages {
		p := &t.pages[i]
		wider := make([]model.Amount, len(p.starts)*(width+1))
		for index := range p.starts {
			copy(wider[index*(width+1):], p.levels[index*width:][:width])
		}
		p.levels, p.peaks = wider, nil
	}
	t.resources = append(t.resources, r)
}

// cut makes sure that a row starts at an instant.
func (t *timeline) cut(at instant) row {
	r, width := t.rowAt(at), len(t.resources)
	p := &t.pages[r.page]
	if p.starts[r.index] == at {
		return r
	} else if len(p.starts) == rowsPerPage {
		const half = rowsPerPage / 2
		rest := page{first: p.starts[half], starts: slices.Clone(p.starts[half:]), levels: slices.Clone(p.levels[half*width:])}
		p.starts, p.levels, p.peaks = p.starts[:half], p.levels[:half*width], nil
		t.pages = slices.Insert(t.pages, r.page+1, rest)
		return t.cut(at)
	}
	p.starts = slices.Insert(p.starts, r.index+1, at)
	p.levels = append(p.levels, t.levels(r)...)
	copy(p.levels[(r.index+1)*width:], p.levels[r.index*width:])
	return row{r.page, r.index + 1}
}

// heal deletes a row that is the same as the one before. Earlier rows keep their places.
func (t *timeline) heal(r row) {
	before := row{r.page, r.index - 1}
	if r.index == 0 {
		before = row{r.page - 1, len(t.pages[r.page-1].starts) - 1}
	}
	if !slices.Equal(t.levels(before), t.levels(r)) {
		return
	}
	p, width := &t.pages[r.page], len(t.resources)
	if len(p.starts) == 1 {
		t.pages = slices.Delete(t.pages, r.page, r.page+1)
		return
	}
	p.starts, p.levels = slices.Delete(p.starts, r.index, r.index+1), slices.Delete(p.levels, r.index*width, (r.index+1)*width)
	p.first, p.peaks = p.starts[0], p.peaks[:0]
}

// peak is the most that is booked of a resource over a span.
func (t *timeline) peak(of resource, over span) model.Amount {
	if t.pages == nil || over.empty() {
		return 0
	}
	return t.peakFrom(t.rowAt(over.start), over.end, of, model.MaxAmount)
}

// peakFrom stops at the first level that is above a bound.
func (t *timeline) peakFrom(r row, end instant, of resource, bound model.Amount) (peak model.Amount) {
	column, width := slices.Index(t.resources, of), len(t.resources)
	for ; column >= 0 && peak <= bound && r.page < len(t.pages); r = (row{r.page + 1, 0}) {
		p := &t.pages[r.page]
		if r.index == 0 && p.starts[len(p.starts)-1] < end {
			peak = max(peak, p.peak(column, width))
			continue
		}
		for i := r.index; i < len(p.starts); i++ {
			if p.starts[i] >= end || peak > bound {
				return peak
			}
			peak = max(peak, p.levels[i*width+column])
		}
	}
	return peak
}

func (p *page) peak(column, width int) model.Amount {
	if len(p.peaks) == 0 {
		p.peaks = append(p.peaks, p.levels[:width]...)
		for rest := p.levels[width:]; len(rest) > 0; rest = rest[width:] {
			for i, peak := range p.peaks {
				p.peaks[i] = max(peak, rest[i])
			}
		}
	}
	return p.peaks[column]
}

// fitting is how many tasks fit in some room throughout a span, up to some number, counting some that are booked there already.
func (t *timeline) fitting(room, size model.Size, over span, own, most int) int {
	var from row
	booked := t.pages != nil && !over.empty()
	if booked {
		from = t.rowAt(over.start)
	}
	for _, need := range size {
		free, owned := room.Of(need.Name), need.Amount*model.Amount(own)
		if booked && own == 0 {
			free -= t.peakFrom(from, over.end, need.Name, free-need.Amount)
		} else if booked {
			free -= max(0, t.peakFrom(from, over.end, need.Name, model.MaxAmount)-owned)
		}
		if free < need.Amount {
			return 0
		}
		most = int(min(model.Amount(most), free/need.Amount))
	}
	return most
}

// fit moves a probe on to the first stretch that has room for some tasks, which must fit when nothing is booked. It returns its steps.
func (t *timeline) fit(p *probe, room, size model.Size, tasks int) (steps int) {
	crowds := func(r row) bool {
		return slices.ContainsFunc(size, func(need model.Need) bool {
			column := slices.Index(t.resources, need.Name)
			return column >= 0 && t.levels(r)[column] > room.Of(need.Name)-need.Amount*model.Amount(tasks)
		})
	}
	const rowsPerStep, rowsPerSeek = 16, 8
	rows := 0
	for was := -never; t.pages != nil && p.at != was && !p.failed(); rows += rowsPerSeek {
		over := p.stretch()
		was = p.at
		for r := t.rowAt(over.start); t.start(r) < over.end; r, rows = t.next(r), rows+1 {
			if crowds(r) {
				p.skipTo(p.view(span{t.start(r), t.start(t.next(r))}).end)
			}
		}
	}
	return rows / rowsPerStep
}
