package worker

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

const (
	firstRetry   = 100 * time.Millisecond
	longestRetry = 30 * time.Second
	// A handler's last error is reported until it has been ready for this much longer than its last
	// pause, so that one which keeps failing is not relied on between its failures.
	probation = time.Second
)

// failures is how a slot's handler has failed lately.
type failures struct {
	last      string
	count     int // since last was empty
	pauses    *backoff.ExponentialBackOff
	pause     time.Duration
	pausing   bool
	probation *time.Timer
}

func (s *slot) fail(a *Assignment, err error) {
	if err == nil {
		err = errors.New("the handler returned while it was still assigned")
	}
	if s.failures == nil {
		s.failures = &failures{}
	}
	s.totals.ReplicaFailures++
	f := s.failures
	f.count = min(f.count+1, model.PersistentFailures)
	if f.pauses == nil || time.Since(a.started) > 2*longestRetry {
		f.pauses = backoff.NewExponentialBackOff()
		f.pauses.InitialInterval, f.pauses.MaxInterval, f.pauses.Multiplier = firstRetry, longestRetry, 2
		f.pauses.Reset()
	}
	f.last, f.pause, f.pausing = describeFailure(err), f.pauses.NextBackOff(), true
	a.logger().Warn("the handler failed", "error", err, "retry_in", f.pause.Round(time.Millisecond))
	time.AfterFunc(f.pause, func() { s.change(s, func() { f.pausing = false }) })
}

// describeFailure gives what a report says of a handler's error.
func describeFailure(err error) string {
	return fmt.Sprintf("%.*s", records.MaxErrorLength, cmp.Or(err.Error(), "failed"))
}

func (s *slot) pausing() bool { return s.failures != nil && s.failures.pausing }

// watchProbation forgets a failure once the handler has stayed ready for long enough.
func (s *slot) watchProbation() {
	f := s.failures
	if f == nil {
		return
	}
	recovering := f.last != "" && s.running != nil && s.running.ready
	if !recovering && f.probation != nil {
		f.probation.Stop()
		f.probation = nil
	} else if recovering && f.probation == nil {
		f.probation = time.AfterFunc(probation+f.pause, func() { s.change(s, func() { f.last, f.count = "", 0 }) })
	}
}
