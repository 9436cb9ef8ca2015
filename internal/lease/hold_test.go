package lease

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestHoldReadsTheClockAndStaysEnded(t *testing.T) {
	h := newHold(time.Now().Add(time.Hour), nil)
	require.True(t, h.extend(time.Now().Add(2*time.Hour)))
	require.True(t, h.Valid())

	// As after a pause: the deadline has passed, and no timer has run yet.
	h.deadline.Store(new(time.Now().Add(-time.Nanosecond)))
	require.False(t, h.Valid())
	<-h.Ended()
	require.False(t, h.extend(time.Now().Add(time.Hour)))
	require.False(t, h.Valid())
}
