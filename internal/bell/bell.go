// Package bell wakes a goroutine, without making the waker wait.
package bell

// A Bell can be received from once, however often it has been rung since the last time.
type Bell chan struct{}

// New returns one that has not been rung.
func New() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Silence forgets the rings that nobody has heard.
func (b Bell) Silence() {
	select {
	case <-b:
	default:
	}
}
