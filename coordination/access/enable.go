package access

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/records"
)

// A Lockout says who would lose the use of etcd if authentication were turned on.
type Lockout struct {
	// Stranded is set if there is no account for coordinators, and one runs that needs it: it has no embedded member.
	Stranded bool
	// Unlisted are the workers that run and have no account.
	Unlisted []string
	// Workers and Coordinators count those that run and need an account. etcd cannot tell whether they were started with its password or certificate.
	Workers, Coordinators int
	// Foreign is set if etcd holds keys outside the cluster's prefix.
	Foreign bool
}

// Lockout looks at what uses etcd now.
func (c *Client) Lockout(ctx context.Context) (l Lockout, _ error) {
	accounts, err := c.Accounts(ctx)
	if err != nil {
		return l, err
	}
	found, err := ask(ctx, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return c.etcd.Txn(ctx).Then(
			clientv3.OpGet(c.keys.Of(records.Registration), clientv3.WithPrefix(), clientv3.WithKeysOnly()),
			clientv3.OpGet(c.keys.Of(records.Candidate), clientv3.WithPrefix()),
			clientv3.OpGet(c.keys.Prefix(), clientv3.WithPrefix(), clientv3.WithCountOnly()),
			clientv3.OpGet("", clientv3.WithPrefix(), clientv3.WithCountOnly()),
		).Commit()
	})
	if err != nil {
		return l, fmt.Errorf("see what uses etcd: %w", err)
	}
	count := func(read int) int { return int(found.Responses[read].GetResponseRange().Count) }
	l = Lockout{Workers: count(0), Foreign: count(3) > count(2)}
	for _, kv := range found.Responses[0].GetResponseRange().Kvs {
		key := c.keys.Parse(string(kv.Key))
		if key.Kind == records.Registration && !slices.ContainsFunc(accounts, func(a Account) bool { return a.runs(key.Name) }) {
			l.Unlisted = append(l.Unlisted, key.Name)
		}
	}
	l.Coordinators, err = c.countOutside(ctx, found.Responses[1].GetResponseRange().Kvs)
	l.Stranded = l.Coordinators > 0 && !slices.ContainsFunc(accounts, func(a Account) bool { return a.Role == Coordinator })
	return l, err
}

// countOutside leaves out the candidates that embed a member, and so need no account.
// Names alone do not tell: an outside etcd's members may well be named after the same hosts.
func (c *Client) countOutside(ctx context.Context, candidates []*mvccpb.KeyValue) (int, error) {
	var header metadata.MD
	list, err := ask(ctx, func(ctx context.Context) (*etcdserverpb.MemberListResponse, error) {
		list, err := etcdserverpb.NewClusterClient(c.etcd.ActiveConnection()).MemberList(ctx, &etcdserverpb.MemberListRequest{Linearizable: true}, grpc.Header(&header))
		return list, clientv3.ContextError(ctx, err)
	})
	if err != nil {
		return 0, fmt.Errorf("list etcd's members: %w", err)
	}
	return len(slices.DeleteFunc(candidates, func(kv *mvccpb.KeyValue) bool {
		var candidate records.CoordinatorRecord
		return connect.IsEmbedded(header) && records.Decode(kv.Value, &candidate) == nil &&
			slices.ContainsFunc(list.Members, func(m *etcdserverpb.Member) bool { return m.Name == candidate.Name })
	})), nil
}

// enable turns authentication on for all of etcd, unless it is on. Root gets a password even where all others have
// certificates, since nothing could turn it off again if etcd proved not to take names from those.
func (c *Client) enable(ctx context.Context, rootPassword string) error {
	if c.enabled {
		return nil
	} else if rootPassword == "" {
		return errors.New("root needs a password")
	}
	// A root that was made without a password would ignore a new one.
	err := c.deleteUser(ctx, Root)
	if err == nil {
		_, err = c.enrol(ctx, Root, Root, rootPassword)
	}
	if err == nil {
		_, err = ask(ctx, c.etcd.AuthEnable)
	}
	if err != nil {
		return fmt.Errorf("turn authentication on: %w", err)
	}
	c.enabled = true
	return nil
}
