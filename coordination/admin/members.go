package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/coordinator/coordinator/internal/retry"
)

// A Member is one of etcd's.
type Member struct {
	// ID is in hexadecimal, as etcd's logs have it.
	ID string `json:"id"`
	// Name is empty until a member that was added has started.
	Name       string      `json:"name"`
	State      MemberState `json:"state"`
	Votes      bool        `json:"votes"`
	PeerURLs   []string    `json:"peerURLs"`
	ClientURLs []string    `json:"clientURLs"`
	// Size and Quota are its database's, in bytes, if it answered.
	Size  int64 `json:"size,omitempty"`
	Quota int64 `json:"quota,omitempty"`

	id uint64
}

// A MemberState is a member's part in etcd's own election, which is apart from that among the coordinators.
type MemberState string

// The states of a member.
const (
	MemberLeads       MemberState = "leader"
	MemberFollows     MemberState = "follower"
	MemberCatchesUp   MemberState = "catching up"
	MemberHasNoLeader MemberState = "no leader"
	MemberUnstarted   MemberState = "not started"
	MemberUnreachable MemberState = "unreachable"
)

func (m Member) String() string { return cmp.Or(m.Name, m.ID) }

func (m Member) serves() bool { return m.State == MemberLeads || m.State == MemberFollows }

// Members lists etcd's members by name, and asks each how it is. It needs no quorum.
func (c *Client) Members(ctx context.Context) ([]Member, error) {
	members, _, err := c.members(ctx, false)
	return members, err
}

// members asks for a list that is surely current, or else for whatever some member knows.
func (c *Client) members(ctx context.Context, current bool) (members []Member, embedded bool, _ error) {
	var list *pb.MemberListResponse
	embedded, err := c.askMember(ctx, func(ctx context.Context, conn *grpc.ClientConn, header grpc.CallOption) (err error) {
		if !current {
			ctx = metadata.NewOutgoingContext(ctx, nil) // without the demand for a leader
		}
		list, err = pb.NewClusterClient(conn).MemberList(ctx, &pb.MemberListRequest{Linearizable: current}, header)
		return err
	})
	if err != nil {
		return nil, false, fmt.Errorf("list etcd's members: %w", err)
	}
	members = make([]Member, len(list.Members))
	var asking sync.WaitGroup
	for i, m := range list.Members {
		members[i] = memberOf(m)
		asking.Go(func() { c.probe(ctx, &members[i]) })
	}
	asking.Wait()
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return members, embedded, nil
}

func memberOf(m *pb.Member) Member {
	return Member{
		id: m.ID, ID: strconv.FormatUint(m.ID, 16), Name: m.Name, State: MemberUnstarted, Votes: !m.IsLearner,
		PeerURLs: m.PeerURLs, ClientURLs: append([]string{}, m.ClientURLs...),
	}
}

func (c *Client) probe(ctx context.Context, m *Member) {
	for _, url := range m.ClientURLs {
		m.State = MemberUnreachable
		ctx, cancel := context.WithTimeout(ctx, retry.AttemptTimeout)
		status, err := c.etcd.Status(ctx, url)
		cancel()
		if err != nil || status.Header.MemberId != m.id {
			continue
		}
		m.Size, m.Quota = status.DbSize, status.DbSizeQuota
		switch {
		case !m.Votes:
			m.State = MemberCatchesUp
		case status.Leader == 0:
			m.State = MemberHasNoLeader
		case status.Leader == m.id:
			m.State = MemberLeads
		default:
			m.State = MemberFollows
		}
		return
	}
}
