package reservation

// A heading is the way that a search goes. One that goes backward sees time negated, so that the same code serves for both.
type heading bool

const forward, backward heading = false, true

// view turns real time into the search's, and back again.
func (h heading) view(s span) span {
	if h == backward {
		return span{-s.end, -s.start}
	}
	return s
}

// A probe looks for the first stretch of some length, in the time of its heading, that starts on a step.
type probe struct {
	heading
	// at is the start that it has got to, and last is the latest that will do.
	at, last     instant
	length, step instant
}

func (p *probe) failed() bool { return p.at > p.last }

func (p *probe) skipTo(t instant) { p.at = max(p.at, t.up(p.step)) }

// stretch is the real time that it has got to.
func (p *probe) stretch() span { return p.view(span{p.at, p.at + p.length}) }
