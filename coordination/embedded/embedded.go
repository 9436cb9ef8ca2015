// Package embedded runs an etcd member inside the process.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage"
	"go.uber.org/zap"

	"github.com/coordinator/coordinator/coordination/connect"
)

// Config describes a member, with etcd's own names for things.
type Config struct {
	Name    string
	DataDir string
	// A port of 0 picks a free one, for a member that is alone.
	ListenClientURLs, ListenPeerURLs []string
	// InitialCluster is name=peer-url for every member, separated by commas. Empty means alone.
	InitialCluster string
	// History is how long old revisions are kept before compaction. The default is DefaultHistory.
	History time.Duration
	// Quota is the most bytes that the database may take. The default is DefaultQuota.
	Quota int64
	// AuthTokenTTL is how long an unused login lasts, in whole seconds. The default is etcd's.
	AuthTokenTTL time.Duration
	// NoSync makes writes quick and not durable, for tests.
	NoSync bool
	Logger hclog.Logger
}

// The defaults of a Config.
const (
	DefaultHistory = time.Minute
	DefaultQuota   = storage.DefaultQuotaBytes
)

// ErrConfig marks a Config that cannot be right.
var ErrConfig = errors.New("invalid etcd settings")

// A Member is a running etcd.
type Member struct {
	etcd *embed.Etcd
	lock *fileutil.LockedFile
	// heeded is when etcd's warnings begin to count, or nil while it starts and stops.
	heeded atomic.Pointer[time.Time]

	stopChores context.CancelFunc
	chores     sync.WaitGroup
}

// Start returns once the member serves, which needs a majority of its cluster.
func Start(ctx context.Context, config Config) (*Member, error) {
	m := &Member{}
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	etcd, err := config.forEtcd()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	etcd.ZapLoggerBuilder = embed.NewZapLoggerBuilder(m.logger(config.Logger))
	if m.lock, err = lock(config.DataDir); err != nil {
		return nil, err
	}
	if err := m.start(etcd); err != nil {
		return nil, errors.Join(fmt.Errorf("start etcd: %w", err), m.lock.Close())
	}
	var lifetime context.Context
	lifetime, m.stopChores = context.WithCancel(context.WithoutCancel(ctx))
	select {
	case <-m.etcd.Server.ReadyNotify():
		m.chores.Go(func() { (&upkeep{server: m.etcd.Server, log: config.Logger}).run(lifetime) })
		m.heeded.Store(new(time.Now().Add(time.Second)))
		return m, nil
	case <-m.Stopped():
		err = errors.New("etcd stopped while it was starting")
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	m.Close()
	return nil, err
}

// start gives a member that is alone quick timing, since even it waits out an election before it serves.
func (m *Member) start(config *embed.Config) (err error) {
	if !strings.Contains(config.InitialCluster, ",") {
		alone := *config
		alone.TickMs, alone.ElectionMs = 50, 250
		// The data folder has the last word on who the members are.
		if m.etcd, err = embed.StartEtcd(&alone); err != nil || len(m.etcd.Server.Cluster().Members()) <= 1 {
			return err
		}
		m.etcd.Server.HardStop()
		m.etcd.Close()
	}
	m.etcd, err = embed.StartEtcd(config)
	return err
}

func (c Config) forEtcd() (*embed.Config, error) {
	clients, err := types.NewURLs(c.ListenClientURLs)
	if err != nil {
		return nil, fmt.Errorf("client URLs: %w", err)
	}
	peers, err := types.NewURLs(c.ListenPeerURLs)
	if err != nil {
		return nil, fmt.Errorf("peer URLs: %w", err)
	}
	if slices.ContainsFunc(slices.Concat(clients, peers), func(u url.URL) bool { return u.Scheme != "http" }) {
		return nil, errors.New("the embedded etcd listens only on http:// URLs")
	}
	members := types.URLsMap{c.Name: peers}
	if c.InitialCluster != "" {
		if members, err = types.NewURLsMap(c.InitialCluster); err != nil {
			return nil, fmt.Errorf("initial cluster: %w", err)
		}
		if members[c.Name] == nil {
			return nil, fmt.Errorf("initial cluster: no member is named %q", c.Name)
		}
	}

	etcd := embed.NewConfig()
	etcd.Name, etcd.Dir, etcd.InitialCluster = c.Name, c.DataDir, members.String()
	etcd.ListenClientUrls, etcd.AdvertiseClientUrls = clients, clients
	etcd.ListenPeerUrls, etcd.AdvertisePeerUrls = peers, members[c.Name]
	etcd.AutoCompactionMode, etcd.AutoCompactionRetention = embed.CompactorModePeriodic, cmp.Or(c.History, DefaultHistory).String()
	etcd.QuotaBackendBytes = cmp.Or(c.Quota, DefaultQuota)
	// etcd bounds its log by counting entries, and ours can be half a megabyte each. Its defaults would keep
	// 5,000 of them in memory and 10,000 on disk. A member that falls further behind is sent the database instead.
	etcd.SnapshotCatchUpEntries, etcd.SnapshotCount, etcd.MaxWalFiles, etcd.MaxSnapFiles = 500, 500, 2, 2
	etcd.AuthTokenTTL = cmp.Or(uint(c.AuthTokenTTL.Seconds()), etcd.AuthTokenTTL)
	etcd.UnsafeNoFsync = c.NoSync
	etcd.EnableGRPCGateway = false
	return etcd, nil
}

// lock fails at once if the folder is in use. etcd would wait for it in silence.
func lock(dir string) (*fileutil.LockedFile, error) {
	if err := os.MkdirAll(dir, fileutil.PrivateDirMode); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	file, err := fileutil.TryLockFile(filepath.Join(dir, "lock"), os.O_WRONLY|os.O_CREATE, fileutil.PrivateFileMode)
	if errors.Is(err, fileutil.ErrLocked) {
		return nil, fmt.Errorf("the data folder %s is in use by another coordinator", dir)
	}
	return file, err
}

// logger passes on etcd's warnings only while the member serves. Starting and stopping always
// bring some, such as of closed listeners, and a failure to start is returned as an error.
func (m *Member) logger(log hclog.Logger) *zap.Logger {
	return connect.Zap(log.Named("etcd"), func() bool {
		from := m.heeded.Load()
		return from != nil && time.Now().After(*from)
	})
}

// Endpoints are where clients reach the member.
func (m *Member) Endpoints() (endpoints []string) {
	for _, listener := range m.etcd.Clients {
		endpoints = append(endpoints, "http://"+listener.Addr().String())
	}
	return endpoints
}

// Stopped is closed when the member has stopped, for whatever reason.
func (m *Member) Stopped() <-chan struct{} { return m.etcd.Server.StopNotify() }

// StepDown hands etcd's leadership to another member, if this one has it, and waits a moment for that.
// Writes that are under way meanwhile may be lost.
func (m *Member) StepDown() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = m.etcd.Server.TryTransferLeadershipOnShutdown() // Close tries again
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}

// Close hands etcd's leadership to another member, if there is one, and stops.
func (m *Member) Close() {
	m.heeded.Store(nil)
	m.stopChores()
	m.chores.Wait()
	// Stopping the server first ends the clients' streams, which Close would wait seconds for.
	m.etcd.Server.Stop()
	m.etcd.Close()
	_ = m.lock.Close() // nothing was written to it
}
