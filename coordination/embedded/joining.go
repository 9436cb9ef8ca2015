package embedded

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/etcdserver/api/rafthttp"
	etcderrors "go.etcd.io/etcd/server/v3/etcdserver/errors"
	"go.uber.org/zap"

	"github.com/coordinator/coordinator/internal/retry"
)

// A new member joins as a learner, which has no vote, so that the quorum does not grow until it has caught up.

// askPeers returns the cluster as the first of some peers to answer knows it.
func askPeers(config *embed.Config, urls []string) (*membership.RaftCluster, error) {
	transport, err := rafthttp.NewRoundTripper(config.PeerTLSInfo, retry.AttemptTimeout)
	if err != nil {
		return nil, err
	}
	if idle, ok := transport.(interface{ CloseIdleConnections() }); ok {
		defer idle.CloseIdleConnections()
	}
	return etcdserver.GetClusterFromRemotePeers(zap.NewNop(), urls, transport)
}

// refuseLostFolder stops a member that has run before from starting afresh. It has forgotten its votes and what it
// acknowledged, and raft would end the process on finding that out.
func refuseLostFolder(config *embed.Config) error {
	members, err := types.NewURLsMap(config.InitialCluster)
	if delete(members, config.Name); err != nil || initialized(config.Dir) || config.IsNewCluster() {
		return err // etcd makes this check itself for a new cluster
	}
	cluster, err := askPeers(config, members.URLs())
	if err != nil {
		return fmt.Errorf("no member at %v answers; check that they run, and the peer TLS flags: %w", members.URLs(), err)
	}
	if slices.ContainsFunc(cluster.Members(), func(m *membership.Member) bool { return m.Name == config.Name && len(m.ClientURLs) > 0 }) {
		return fmt.Errorf("member %s has already been bootstrapped", config.Name)
	}
	return nil
}

// promoteLearners gives each its vote, while this member leads. A learner cannot ask for that: it would need root's login.
func (m *Member) promoteLearners(ctx context.Context) {
	server, config := m.etcd.Server, m.etcd.Config()
	for retry.Sleep(ctx, m.pace.lookEvery) {
		for _, member := range server.Cluster().Members() {
			if !member.IsLearner || !member.IsStarted() || server.Leader() != server.MemberID() {
				continue
			}
			// etcd goes by what the learner once acknowledged, and would give a vote to one that has died since.
			_, err := askPeers(&config, member.PeerURLs)
			if err == nil {
				_, err = server.PromoteMember(server.AuthStore().WithRoot(ctx), uint64(member.ID))
			}
			if err == nil {
				m.log.Info("a new etcd member has caught up, and now votes", "member", member.Name)
			} else if !errors.Is(err, etcderrors.ErrLearnerNotReady) && ctx.Err() == nil {
				m.log.Warn("cannot give a new etcd member its vote; trying again", "member", member.Name, "urls", member.PeerURLs, "error", err)
				retry.Sleep(ctx, 5*time.Second)
			}
		}
	}
}

// awaitVote returns once the member is no learner, since a learner serves no client.
func (m *Member) awaitVote(ctx context.Context) error {
	server := m.etcd.Server
	for told := false; server.IsMemberExist(server.MemberID()) && server.IsLearner(); told = true {
		if !told {
			m.log.Info("catching up with the other etcd members")
		}
		if !retry.Sleep(ctx, m.pace.lookEvery/10) {
			return context.Cause(ctx)
		}
	}
	return nil
}

// followPeerURLs records where a member that is alone now listens. It began on loopback, and the next may be on another machine.
func (m *Member) followPeerURLs(ctx context.Context) error {
	server := m.etcd.Server
	members, urls := server.Cluster().Members(), server.Cfg.PeerURLs.StringSlice()
	if len(members) != 1 || slices.Equal(members[0].PeerURLs, urls) {
		return nil
	}
	members[0].PeerURLs = urls
	if _, err := server.UpdateMember(server.AuthStore().WithRoot(ctx), *members[0]); err != nil {
		return fmt.Errorf("record the peer URLs: %w", err)
	}
	return nil
}
