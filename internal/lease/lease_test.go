package lease_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/internal/testproxy"
)

func TestHoldEndsFourFifthsOfTheTTLAfterARenewalWasSent(t *testing.T) {
	t.Parallel()
	const ttl = 15 * time.Second
	c := coordtest.StartEtcd(t)
	link := testproxy.Start(t, c.Endpoints[0])
	renewals := make(chan time.Time, 100)
	l, err := lease.Grant(t.Context(), lease.Config{
		Client: c.Connect(link.URL), TTL: ttl, Logger: c.Logger, OnRenewal: func(expiry time.Time, _ time.Duration) { renewals <- expiry.Add(-ttl) },
	})
	require.NoError(t, err)
	defer l.Abandon()
	link.HoldAnswers()
	granted := <-renewals
	deadline, _ := l.Hold().Deadline()
	require.Equal(t, ttl*4/5, deadline.Sub(granted))

	// etcd has the renewal once the lease's time has gone up again.
	least := int64(ttl.Seconds())
	require.Eventually(t, func() bool {
		left, err := c.Client.TimeToLive(t.Context(), l.ID)
		require.NoError(t, err)
		least = min(least, left.TTL)
		return left.TTL > least
	}, time.Minute, 10*time.Millisecond)
	answered := time.Now()
	link.Mend()
	sent := <-renewals
	require.True(t, sent.Before(answered), "it counts from when the answer came")
	require.GreaterOrEqual(t, sent.Sub(granted), ttl/5)
}
