package reservation

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/calendar"
	"github.com/coordinator/coordinator/model"
)

// A pin holds room on a worker for a task that is running there.
type pin struct {
	worker *worker
	job    model.JobID
	size   model.Size
	span   span
	// limits are every max that it counts toward.
	limits []ceiling
	lapse  calendar.Date[instant, *pin]
}

// Pin holds room on a worker over [from, until) for a running task of one of the reservation's jobs, with a slot for the job.
// The room must be in one of the stage's pools, be neither booked nor pinned, and be within every max.
// A pin is not stored, and lapses by itself. release may be called at any time, even after that.
func (k *Booking) Pin(worker string, job model.JobID, size model.Resources, from, until time.Time) (release func(), ok bool) {
	b := k.book()
	p := &pin{worker: b.workers[worker], job: job, size: size.Size(), span: span{instantOf(from), instantOf(until)}.from(b.now)}
	if p.span.empty() {
		return func() {}, true
	} else if w := p.worker; !k.live || w == nil || w.spec == nil || !slices.Contains(k.stage().PoolNames(), w.pool) ||
		w.roomFor(p.size, p.span, 0, 1) == 0 || !w.hasSlotFor(p) {
		return nil, false
	}
	in := poolGauge{name: p.worker.pool}
	for _, need := range p.size {
		in.addCaps(k.account(), need)
	}
	if p.limits = in.limits; b.roomUnder(p.limits, p.span, 1) == 0 {
		return nil, false
	}
	p.lapse.Of = p
	b.pins.Set(&p.lapse, p.span.end)
	b.chargePin(p, +1)
	return func() {
		if b.pins.Cancel(&p.lapse) {
			b.chargePin(p, -1)
			b.freed = true
		}
	}, true
}

func (b *Book) chargePin(p *pin, sign int) {
	p.worker.booked.add(p.span, p.size, sign)
	for _, limit := range p.limits {
		limit.used.add(p.span, amountOf(limit.need, sign))
	}
	p.worker.lodge(p, sign)
	p.worker.pins += sign
	b.noteWorker(p.worker)
}

// A tenant is a job's pins on one worker. They share a slot, from the first's start until the last's end.
type tenant struct {
	span span
	pins int
}

func (w *worker) hasSlotFor(p *pin) bool {
	t := w.tenants[p.job]
	if t == nil {
		return w.spareSlots(p.span) > 0
	}
	lacks := func(over span) bool { return !over.empty() && w.spareSlots(over) <= 0 }
	return !lacks(span{p.span.start, t.span.start}) && !lacks(span{t.span.end, p.span.end})
}

func (w *worker) lodge(p *pin, sign int) {
	t := w.tenants[p.job]
	if t == nil {
		t = &tenant{span: p.span}
		if w.tenants == nil {
			w.tenants = map[model.JobID]*tenant{}
		}
		w.tenants[p.job] = t
	} else {
		w.takeSlot(t.span, -1)
	}
	if t.pins += sign; t.pins == 0 {
		delete(w.tenants, p.job)
		return
	}
	t.span = t.span.hull(p.span)
	w.takeSlot(t.span, +1)
}
