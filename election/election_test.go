package election_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/election"
	"github.com/coordinator/coordinator/internal/testproxy"
)

const prefix = "election/"

func candidates(t *testing.T, c *coordtest.Cluster) []election.Candidate {
	t.Helper()
	all, err := election.Candidates(t.Context(), c.Client, prefix)
	require.NoError(t, err)
	return all
}

// stand returns once the candidate is in line.
func stand(t *testing.T, c *coordtest.Cluster, config election.Config) <-chan *election.Term {
	t.Helper()
	before, won := len(candidates(t, c)), make(chan *election.Term, 1)
	if config.Prefix = prefix; config.Client == nil {
		config.Client = c.Client
	}
	go func() {
		if term, err := election.Campaign(t.Context(), config); err == nil {
			won <- term
		}
	}()
	require.Eventually(t, func() bool { return len(candidates(t, c)) > before }, 10*time.Second, 5*time.Millisecond)
	return won
}

func guardHolds(t *testing.T, c *coordtest.Cluster, term *election.Term) bool {
	t.Helper()
	response, err := c.Client.Txn(t.Context()).If(term.Guard()).Then(clientv3.OpPut("result", "")).Commit()
	require.NoError(t, err)
	return response.Succeeded
}

func TestCandidatesLeadInTurn(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	_, err := c.Client.Put(t.Context(), prefix+"stray", "not a candidate")
	require.NoError(t, err)
	first := <-stand(t, c, election.Config{Value: "first"})
	second, third := stand(t, c, election.Config{Value: "second"}), stand(t, c, election.Config{Value: "third"})
	require.True(t, guardHolds(t, c, first))
	require.Empty(t, second)

	require.NoError(t, first.Resign())
	require.True(t, guardHolds(t, c, <-second))
	require.False(t, guardHolds(t, c, first))
	require.Empty(t, third)
	require.Equal(t, "second", candidates(t, c)[0].Value)
}

func TestStandbyWhoseLeaseWasRevokedDoesNotLead(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	first := <-stand(t, c, election.Config{})
	revoked, third := stand(t, c, election.Config{}), stand(t, c, election.Config{})
	_, err := c.Client.Revoke(t.Context(), candidates(t, c)[1].Lease)
	require.NoError(t, err)
	require.NoError(t, first.Resign())

	term := <-third
	require.Empty(t, revoked)
	require.NoError(t, term.Resign())
	require.True(t, guardHolds(t, c, <-revoked), "it stands again")
}

func TestDeposedLeaderIsTold(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	term := <-stand(t, c, election.Config{TTL: time.Hour})
	_, err := c.Client.Delete(t.Context(), prefix, clientv3.WithPrefix())
	require.NoError(t, err)
	<-term.Context().Done()
	require.ErrorIs(t, context.Cause(term.Context()), election.ErrDeposed)
	require.NoError(t, term.Resign())
}

func TestLeaderThatIsCutOffStopsBeforeTheNextBegins(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	link := testproxy.Start(t, c.Endpoints[0])
	first := <-stand(t, c, election.Config{Client: c.Connect(link.URL), TTL: 3 * time.Second})
	second := stand(t, c, election.Config{})
	link.Freeze()
	<-second
	require.ErrorIs(t, context.Cause(first.Context()), election.ErrDeposed)
	require.False(t, guardHolds(t, c, first))
}
