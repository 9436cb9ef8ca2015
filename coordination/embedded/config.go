package embedded

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage"
	"golang.org/x/crypto/bcrypt"

	"github.com/coordinator/coordinator/internal/listen"
)

// Config describes a member, with etcd's own names for things.
type Config struct {
	Name    string
	DataDir string
	// A port of 0 picks a free one, for a member that is alone.
	ListenClientURLs, ListenPeerURLs []string
	// The advertised URLs are where others reach the member. By default they are its entry in InitialCluster, or where it listens.
	AdvertiseClientURLs, AdvertisePeerURLs []string
	// InitialCluster is name=peer-url for every member, separated by commas. Empty means alone.
	InitialCluster string
	// Join means that the others in InitialCluster are running, and that this member has been added to them.
	Join bool

	// The TLS settings are for the https:// URLs. Whoever connects needs a certificate if TrustedCAFile is set.
	ClientTLS, PeerTLS transport.TLSInfo
	// The insecure settings allow listening beyond loopback without TLS and authentication.
	InsecureClients, InsecurePeers bool
	// AuthTokenTTL is how long an unused login lasts, in whole seconds. The default is etcd's.
	AuthTokenTTL time.Duration

	// History is how long old revisions are kept before compaction. The default is DefaultHistory.
	History time.Duration
	// Quota is the most bytes that the database may take. The default is DefaultQuota.
	Quota int64
	// ForTests makes writes quick and not durable, and passwords quick to check and to guess.
	ForTests bool
	Logger   hclog.Logger

	pace pace
}

// The defaults of a Config.
const (
	DefaultHistory = time.Minute
	DefaultQuota   = storage.DefaultQuotaBytes
)

// ErrConfig marks a Config that cannot be right.
var ErrConfig = errors.New("invalid etcd settings")

func (c Config) forEtcd() (_ *embed.Config, err error) {
	etcd := embed.NewConfig()
	etcd.Name, etcd.Dir, etcd.ClientTLSInfo, etcd.PeerTLSInfo = c.Name, c.DataDir, c.ClientTLS, c.PeerTLS
	if etcd.ListenClientUrls, err = listenURLs(listen.Clients, c.ListenClientURLs, c.ClientTLS); err != nil {
		return nil, err
	}
	if etcd.ListenPeerUrls, err = listenURLs(listen.Peers, c.ListenPeerURLs, c.PeerTLS); err != nil {
		return nil, err
	}
	// Of a cluster that exists, only the running member can tell whether it asks for passwords.
	if err := errors.Join(c.guardClients(etcd.ListenClientUrls, c.Join || initialized(c.DataDir)), c.guardPeers(etcd.ListenPeerUrls)); err != nil {
		return nil, err
	}
	if err := c.advertise(etcd); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	}

	etcd.AutoCompactionMode, etcd.AutoCompactionRetention = embed.CompactorModePeriodic, cmp.Or(c.History, DefaultHistory).String()
	etcd.QuotaBackendBytes = cmp.Or(c.Quota, DefaultQuota)
	// etcd bounds its log by counting entries, and ours can be half a megabyte each. Its defaults would keep
	// 5,000 of them in memory and 10,000 on disk. A member that falls further behind is sent the database instead.
	etcd.SnapshotCatchUpEntries, etcd.SnapshotCount, etcd.MaxWalFiles, etcd.MaxSnapFiles = 500, 500, 2, 2
	etcd.AuthTokenTTL = cmp.Or(uint(c.AuthTokenTTL.Seconds()), etcd.AuthTokenTTL)
	if c.ForTests {
		etcd.UnsafeNoFsync, etcd.BcryptCost = true, uint(bcrypt.MinCost)
	}
	etcd.EnableGRPCGateway = false
	return etcd, nil
}

// advertise fills in how the members find each other, and how clients find this one.
func (c Config) advertise(etcd *embed.Config) (err error) {
	members := types.URLsMap{c.Name: etcd.ListenPeerUrls}
	switch {
	case c.InitialCluster != "":
		if members, err = types.NewURLsMap(c.InitialCluster); err != nil {
			return fmt.Errorf("--initial-cluster: %w", err)
		}
		if members[c.Name] == nil {
			return fmt.Errorf("--initial-cluster: no member is named %q", c.Name)
		}
	case c.Join:
		return errors.New("joining a cluster needs --initial-cluster; 'coordctl member add' prints the whole command")
	default:
		// The IDs are otherwise made from the URLs, and a first member that had lost its folder would pass for its old self.
		etcd.InitialClusterToken = rand.Text()
	}
	if c.Join {
		etcd.ClusterState = embed.ClusterStateFlagExisting
	}
	if etcd.AdvertiseClientUrls, err = advertisedURLs(c.AdvertiseClientURLs, etcd.ListenClientUrls); err != nil {
		return fmt.Errorf("--advertise-client-urls: %w", err)
	}
	if etcd.AdvertisePeerUrls, err = advertisedURLs(c.AdvertisePeerURLs, members[c.Name]); err != nil {
		return fmt.Errorf("--initial-advertise-peer-urls: %w", err)
	}
	if c.InitialCluster == "" {
		members[c.Name] = etcd.AdvertisePeerUrls
	}
	etcd.InitialCluster = members.String()
	return nil
}

func isHTTPS(u url.URL) bool { return u.Scheme == "https" }

func parseURLs(texts []string) (types.URLs, error) {
	urls, err := types.NewURLs(texts)
	if i := slices.IndexFunc(urls, func(u url.URL) bool { return u.Scheme != "http" && !isHTTPS(u) }); i >= 0 {
		return nil, fmt.Errorf("%s is neither http:// nor https://", urls[i].String())
	}
	return urls, err
}

func listenURLs(kind listen.Kind, texts []string, tls transport.TLSInfo) (types.URLs, error) {
	urls, err := parseURLs(texts)
	if err != nil {
		return nil, kind.Errorf("%w", err)
	}
	if err := kind.CheckFiles(tls); err != nil {
		return nil, err
	}
	switch secure := slices.ContainsFunc(urls, isHTTPS); {
	case secure && tls.Empty():
		return nil, kind.Errorf("an https:// URL needs %s and %s", kind.Flag("cert-file"), kind.Flag("key-file"))
	case !secure && !tls.Empty():
		return nil, kind.Errorf("%s is given, but %s would be served without TLS; make it https://", kind.Flag("cert-file"), urls)
	}
	return urls, nil
}

func advertisedURLs(texts []string, otherwise types.URLs) (urls types.URLs, err error) {
	if urls = otherwise; len(texts) > 0 {
		urls, err = parseURLs(texts)
	}
	for _, u := range urls {
		if listen.Everywhere(u.Hostname()) {
			return nil, fmt.Errorf("others cannot dial %s; give a URL by which they reach this machine", u.String())
		}
	}
	return urls, err
}
