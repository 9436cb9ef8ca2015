package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"

	"github.com/coordinator/coordinator/coordination/connect"
)

// Start returns once the member serves, which needs a majority of its cluster.
func Start(ctx context.Context, config Config) (*Member, error) {
	etcd, err := config.forEtcd()
	if err != nil {
		return nil, err
	}
	return launch(ctx, config, etcd, config.guardClients(etcd.ListenClientUrls, false))
}

// launch fails with unlessPasswords, if there is such an error and etcd turns out to have authentication off.
func launch(ctx context.Context, config Config, etcd *embed.Config, unlessPasswords error) (_ *Member, err error) {
	m := &Member{log: cmp.Or(config.Logger, hclog.NewNullLogger()), pace: cmp.Or(config.pace, usualPace)}
	etcd.ZapLoggerBuilder = embed.NewZapLoggerBuilder(m.logger())
	if m.lock, err = claim(config.DataDir); err != nil {
		return nil, err
	}
	if err := m.start(etcd, unlessPasswords != nil); err != nil {
		return nil, errors.Join(explain(err, config.Name), m.lock.Close())
	}
	var lifetime context.Context
	lifetime, m.stopChores = context.WithCancel(context.WithoutCancel(ctx))
	if err = m.settle(ctx); err == nil && !m.etcd.Server.AuthStore().IsAuthEnabled() {
		err = unlessPasswords
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	m.serveInside()
	m.chores.Go(func() { m.upkeep().run(lifetime) })
	m.chores.Go(func() { m.promoteLearners(lifetime) })
	m.heeded.Store(new(time.Now().Add(time.Second)))
	return m, nil
}

func explain(err error, name string) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%w; stop the coordinator or etcd that is there, or give other --listen-client-urls and --listen-peer-urls", err)
	}
	if strings.Contains(err.Error(), "has already been bootstrapped") { // etcd gives this error no type
		return fmt.Errorf("member %s has run before, and its data folder is empty; give it the folder that it had, or run 'coordctl member replace %[1]s'", name)
	}
	return fmt.Errorf("start etcd: %w", err)
}

// start gives a member that is alone the longest election timeout at which etcd still grants leases of one second.
// Its heartbeat is the usual one, so that others can join it while it runs.
func (m *Member) start(config *embed.Config, needsPasswords bool) error {
	if err := refuseLostFolder(config); err != nil {
		return err
	}
	if !strings.Contains(config.InitialCluster, ",") {
		alone := *config
		alone.ElectionMs = 600
		// The data folder has the last word on who the members are.
		if err := m.startEtcd(alone, needsPasswords); err != nil || len(m.etcd.Server.Cluster().Members()) <= 1 {
			return err
		}
		m.etcd.Server.HardStop()
		m.etcd.Close()
	}
	return m.startEtcd(*config, needsPasswords)
}

func (m *Member) startEtcd(config embed.Config, needsPasswords bool) (err error) {
	m.door = &door{needsPasswords: needsPasswords, opened: make(chan struct{})}
	config.GRPCAdditionalServerOptions = m.door.options()
	if m.etcd, err = embed.StartEtcd(&config); err == nil {
		m.door.open(m.etcd.Server)
	}
	return err
}

// settle waits until the member can serve.
func (m *Member) settle(ctx context.Context) error {
	server := m.etcd.Server
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-m.Stopped():
			cancel(ErrStopped)
		case <-ctx.Done():
		}
	}()
	for {
		select {
		case <-server.ReadyNotify():
			if err := m.awaitVote(ctx); err != nil {
				return err
			}
			return m.followPeerURLs(ctx)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(5 * time.Millisecond):
		}
		if self := uint64(server.MemberID()); server.Leader() == 0 && server.IsMemberExist(server.MemberID()) && soleVoter(server) {
			// It would wait out an election timeout for nobody. If this is lost, it does.
			_ = server.Process(ctx, &raftpb.Message{Type: raftpb.MsgTimeoutNow.Enum(), From: &self, To: &self})
		}
	}
}

// logger passes on etcd's warnings only while the member serves. Starting and stopping always
// bring some, such as of closed listeners, and a failure to start is returned as an error.
func (m *Member) logger() *zap.Logger {
	return connect.Zap(m.log.Named("etcd"), func() bool {
		from := m.heeded.Load()
		return from != nil && time.Now().After(*from)
	})
}
