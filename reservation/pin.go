package reservation

import (
	"time"

	"github.com/coordinator/coordinator/model"
)

// A pin holds room on a worker for a task that is running there.
type pin struct {
	worker *worker
	size   model.Size
	span   span
	// limits are every max that it counts toward.
	limits []ceiling
	lapse  date[*pin]
}

// Pin holds room on a worker for a running task of the booking's reservation over [from, until), if that room is not booked or
// pinned, and if every max allows. It is not stored, and lapses by itself. release may be called at any time, even after that.
func (k *Booking) Pin(worker string, size model.Resources, from, until time.Time) (release func(), ok bool) {
	b := k.book()
	p := &pin{worker: b.workers[worker], size: size.Size(), span: span{instantOf(from), instantOf(until)}.from(b.now)}
	if p.span.empty() {
		return func() {}, true
	} else if !k.live || p.worker == nil || p.worker.spec == nil || p.worker.roomFor(p.size, p.span, 0, 1) == 0 {
		return nil, false
	}
	in := poolGauge{name: p.worker.pool}
	for _, need := range p.size {
		in.addCaps(k.account(), need)
	}
	if p.limits = in.limits; b.roomUnder(p.limits, p.span, 1) == 0 {
		return nil, false
	}
	p.lapse.of = p
	b.pins.set(&p.lapse, p.span.end)
	b.chargePin(p, +1)
	return func() {
		if p.lapse.place > 0 {
			b.pins.set(&p.lapse, never)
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
	p.worker.pins += sign
	b.noteWorker(p.worker)
}

// noteWorker notes that what is booked on a worker has changed.
func (b *Book) noteWorker(w *worker) {
	b.rebooked.add(w.name)
	b.pruneWorker(w)
}
