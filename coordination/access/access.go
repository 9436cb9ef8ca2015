package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/retry"
)

// A Client manages the accounts of one cluster. Once authentication is on, it must be root.
// If one of its calls is cut short, it can be made again.
type Client struct {
	etcd    *clientv3.Client
	keys    records.Keys
	enabled bool
	// busySince is when the changes since the last pause began.
	busySince time.Time
}

// Open asks etcd whether authentication is on.
func Open(ctx context.Context, etcd *clientv3.Client, prefix string) (*Client, error) {
	c := &Client{etcd: etcd, keys: records.Under(prefix)}
	status, err := ask(ctx, etcd.AuthStatus)
	if err != nil {
		return nil, fmt.Errorf("ask whether authentication is on: %w", err)
	}
	c.enabled = status.Enabled
	return c, nil
}

// Enabled reports whether authentication is on. Until it is, roles confine nobody.
func (c *Client) Enabled() bool { return c.enabled }

// Accounts lists those that have a role in the cluster, by role and name.
func (c *Client) Accounts(ctx context.Context) ([]Account, error) {
	list, err := ask(ctx, c.etcd.RoleList)
	if err != nil {
		return nil, fmt.Errorf("list the roles: %w", err)
	}
	accounts := []Account{}
	for _, role := range list.Roles {
		if a, ours := accountOf(c.keys, role); ours {
			accounts = append(accounts, a)
		}
	}
	slices.SortFunc(accounts, func(x, y Account) int {
		return cmp.Or(slices.Index(roles(), x.Role)-slices.Index(roles(), y.Role), cmp.Compare(x.Name, y.Name))
	})
	return accounts, nil
}

// RoleOf gives an account's role in the cluster under a prefix. Any account may ask for its own.
func RoleOf(ctx context.Context, etcd *clientv3.Client, prefix, name string) (Role, error) {
	user, err := etcd.UserGet(ctx, name)
	if errors.Is(err, rpctypes.ErrUserNotFound) {
		return None, nil
	} else if err != nil {
		return "", fmt.Errorf("look up the account %q: %w", name, err)
	}
	for _, role := range user.Roles {
		if a, ours := accountOf(records.Under(prefix), role); ours {
			return a.Role, nil
		}
	}
	return None, nil
}

// The answers that a call gets if it has been made before, or asks for what is not there.
var expected = []error{
	rpctypes.ErrUserAlreadyExist, rpctypes.ErrUserNotFound, rpctypes.ErrRoleAlreadyExist, rpctypes.ErrRoleNotFound, rpctypes.ErrPermissionNotGranted,
}

// ask calls etcd until it answers. An expected error gives a nil response.
func ask[R any](ctx context.Context, call func(context.Context) (*R, error)) (response *R, _ error) {
	err := retry.Call(ctx, func(ctx context.Context) (err error) {
		if response, err = call(ctx); slices.ContainsFunc(expected, func(answer error) bool { return errors.Is(err, answer) }) {
			response, err = nil, nil
		}
		return err
	})
	return response, err
}

// Every change makes all JWTs stale, and etcd finishes a login only if no change lands while it checks the password.
// Without a pause now and then, a long run of changes would keep workers from renewing their leases.
const burst, pause = 400 * time.Millisecond, 2 * time.Second

// change is ask for a call that changes an account or a role.
func change[R any](ctx context.Context, c *Client, call func(context.Context) (*R, error)) error {
	if c.busySince.IsZero() {
		c.busySince = time.Now()
	} else if c.enabled && time.Since(c.busySince) > burst {
		retry.Sleep(ctx, pause)
		c.busySince = time.Now()
	}
	_, err := ask(ctx, call)
	return err
}
