package lease

import "time"

// WithGrace returns a Hold that lasts for some time longer than the lease's own, even if the lease has gone.
// When it runs out, onEnd is called in a goroutine of its own. The caller must Release it.
func (l *Lease) WithGrace(grace time.Duration, onEnd func()) *Hold {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := newHold(l.sureUntil.Add(grace), onEnd)
	l.graces[h] = grace
	return h
}

// Adopt makes a Hold that another lease gave with grace rest on this one, unless it has ended.
func (l *Lease) Adopt(h *Hold, grace time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h.extend(l.sureUntil.Add(grace)) {
		l.graces[h] = grace
	}
}

// countGraceFrom moves every hold that has a grace. The lock must be held.
func (l *Lease) countGraceFrom(sureUntil time.Time) {
	l.sureUntil = sureUntil
	for h, grace := range l.graces {
		if !h.extend(sureUntil.Add(grace)) {
			delete(l.graces, h)
		}
	}
}

// finish ends the lease's own holds. One that goes before its time may have been taken away
// just after its last renewal, and others count its graces from then.
func (l *Lease) finish(renewed time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.hold.Valid() {
		l.countGraceFrom(renewed)
	}
	l.hold.end()
	l.life.end()
}
