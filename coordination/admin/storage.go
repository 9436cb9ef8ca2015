package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/retry"
)

const (
	// DefaultQuota is etcd's. Before 3.6 it does not tell its quota, and is taken to have this one.
	DefaultQuota = 2 << 30
	// manyRevisions is more than an etcd gathers before its first compaction, unless it keeps very long history.
	manyRevisions = 100_000
)

// Storage is how full one member of etcd is, in bytes. The members hold the same data, in files of much the same size.
type Storage struct {
	// Embedded means that coordinators run this etcd, and so compact and defragment it.
	Embedded bool `json:"embedded"`
	// Size is what the quota counts, and InUse what would be left of it after defragmenting.
	Size     int64     `json:"size"`
	InUse    int64     `json:"inUse"`
	Quota    int64     `json:"quota"`
	Warnings []Warning `json:"warnings"`
}

// A Warning says what is wrong with etcd's storage, and what to do.
type Warning struct {
	Kind WarningKind `json:"kind"`
	Text string      `json:"text"`
}

// A WarningKind stays the same while the numbers in a warning change.
type WarningKind string

// The kinds of warning.
const (
	Full           WarningKind = "full"
	NearlyFull     WarningKind = "nearlyFull"
	NeverCompacted WarningKind = "neverCompacted"
	Corrupt        WarningKind = "corrupt"
)

func (s Storage) String() string {
	if s.Quota < 0 {
		return humanize.IBytes(uint64(s.Size)) + ", with no quota"
	}
	return fmt.Sprintf("%s of a quota of %s, with %s in use", humanize.IBytes(uint64(s.Size)), humanize.IBytes(uint64(s.Quota)), humanize.IBytes(uint64(s.InUse)))
}

// Storage asks the next member in turn. It changes nothing.
func (c *Client) Storage(ctx context.Context) (Storage, error) {
	var status *pb.StatusResponse
	embedded, err := c.askMember(ctx, func(ctx context.Context, conn *grpc.ClientConn, header grpc.CallOption) (err error) {
		status, err = pb.NewMaintenanceClient(conn).Status(ctx, &pb.StatusRequest{}, header)
		return err
	})
	if err != nil {
		return Storage{}, fmt.Errorf("ask etcd for its size: %w", err)
	}
	s := Storage{Embedded: embedded, Size: status.DbSize, InUse: status.DbSizeInUse, Quota: cmp.Or(status.DbSizeQuota, DefaultQuota), Warnings: []Warning{}}
	s.warnOfSpace(alarmed(status, pb.AlarmType_NOSPACE))
	if alarmed(status, pb.AlarmType_CORRUPT) {
		s.warn(Corrupt, "etcd has found that its members' data differ, and refuses reads and writes; replace the member that 'etcdctl alarm list' names, then run 'etcdctl alarm disarm'")
	}
	if revision := status.Header.Revision; !embedded && (revision > manyRevisions || s.Quota > 0 && s.InUse > s.Quota/4) {
		_, err = c.commit(ctx, nil, clientv3.OpGet(c.keys.Of(records.ClusterStatus), clientv3.WithRev(1), clientv3.WithCountOnly()))
		if err == nil {
			s.warn(NeverCompacted, "etcd has never been compacted in %d revisions, and will fill up; run it with --auto-compaction-retention 5m", revision)
		} else if !errors.Is(err, rpctypes.ErrCompacted) && len(s.Warnings) == 0 {
			return s, fmt.Errorf("ask etcd for its history: %w", err)
		}
	}
	return s, nil
}

// alarmed goes by the text, which is all that a status has. Listing the alarms would be a write to etcd's log.
func alarmed(status *pb.StatusResponse, alarm pb.AlarmType) bool {
	return slices.ContainsFunc(status.Errors, func(text string) bool { return strings.Contains(text, alarm.String()) })
}

func (s *Storage) warn(kind WarningKind, format string, args ...any) {
	s.Warnings = append(s.Warnings, Warning{Kind: kind, Text: fmt.Sprintf(format, args...)})
}

func (s *Storage) warnOfSpace(full bool) {
	const (
		grow   = "delete what is not needed, or restart each coordinator with a higher --quota-backend-bytes"
		shrink = "run 'etcdctl compact' and then 'etcdctl defrag' on one member at a time, or raise its --quota-backend-bytes"
	)
	limit := s.Quota / 4 * 3
	switch {
	case full && s.Embedded:
		s.warn(Full, "etcd is full and refuses writes, at %v; it frees what it can by itself, and if this lasts, %s", s, grow)
	case full:
		s.warn(Full, "etcd is full and refuses writes, at %v; %s; then run 'etcdctl alarm disarm'", s, shrink)
	case s.Quota < 0: // it has none
	case s.Embedded && s.InUse > limit:
		s.warn(NearlyFull, "etcd is nearly full, at %v; %s", s, grow)
	case !s.Embedded && s.Size > limit:
		s.warn(NearlyFull, "etcd is nearly full, at %v; %s", s, shrink)
	}
}

// askMember makes a call until some member answers, and reports whether that one is embedded in a coordinator.
func (c *Client) askMember(ctx context.Context, call func(context.Context, *grpc.ClientConn, grpc.CallOption) error) (embedded bool, _ error) {
	var header metadata.MD
	err := retry.Call(ctx, func(ctx context.Context) error {
		return clientv3.ContextError(ctx, call(ctx, c.etcd.ActiveConnection(), grpc.Header(&header)))
	})
	return connect.IsEmbedded(header), err
}
