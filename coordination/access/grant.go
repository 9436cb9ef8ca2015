package access

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/retry"
)

// Check returns an error for the first account that cannot have its role. An account has one role in a cluster,
// so that a user who is named like a worker does not come to share its password. No two may run the same worker.
func (c *Client) Check(ctx context.Context, wanted []Account) error {
	existing, err := c.Accounts(ctx)
	if err != nil {
		return err
	}
	has := map[string]Role{}
	for _, a := range existing {
		has[a.Name] = a.Role
	}
	for _, a := range wanted {
		if err := a.Validate(); err != nil {
			return err
		} else if old, found := has[a.Name]; found && old != a.Role && old != None && a.Role != None {
			return fmt.Errorf("%q cannot have the role %s beside %s; put %s=%s first to take that away", a.Name, a.Role, old, None, a.Name)
		}
		has[a.Name] = a.Role
	}
	return checkFleets(has)
}

// checkFleets refuses a fleet whose workers' names would take in another account's.
func checkFleets(roles map[string]Role) error {
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		for end, letter := range name {
			if role := roles[name]; letter == '-' && roles[name[:end]] == Fleet && (role == Worker || role == Fleet) {
				return fmt.Errorf("the fleet %q could pose as the %s %q; give one another name, or take one away with %s=NAME", name[:end], role, name, None)
			}
		}
	}
	return nil
}

// exists reports whether etcd has a user.
func (c *Client) exists(ctx context.Context, name string) (bool, error) {
	user, err := c.user(ctx, name)
	return user != nil, err
}

func (c *Client) user(ctx context.Context, name string) (*clientv3.AuthUserGetResponse, error) {
	return ask(ctx, func(ctx context.Context) (*clientv3.AuthUserGetResponse, error) { return c.etcd.UserGet(ctx, name) })
}

// Grant gives an account that has passed Check just the permissions of its role, and reports whether that changed anything.
// With no password, a new account logs in only by a certificate that has its name, and an old one as it did.
// While authentication is off etcd cannot say whether a password is new, so that is not counted as a change.
func (c *Client) Grant(ctx context.Context, a Account, password string) (changed bool, err error) {
	if a.Role == None {
		changed, err = c.revoke(ctx, a.Name)
	} else if changed, err = c.define(ctx, a); err == nil {
		var enrolled bool
		enrolled, err = c.enrol(ctx, a.Name, a.roleIn(c.keys), password)
		changed = changed || enrolled
	}
	if err != nil {
		return false, fmt.Errorf("set up the account %q: %w", a.Name, err)
	}
	return changed, nil
}

// define makes the account's role in etcd.
func (c *Client) define(ctx context.Context, a Account) (changed bool, _ error) {
	role, missing := a.roleIn(c.keys), a.permissions(c.keys)
	stored, err := ask(ctx, func(ctx context.Context) (*clientv3.AuthRoleGetResponse, error) { return c.etcd.RoleGet(ctx, role) })
	if err == nil && stored == nil {
		stored = &clientv3.AuthRoleGetResponse{}
		err = change(ctx, c, func(ctx context.Context) (*clientv3.AuthRoleAddResponse, error) { return c.etcd.RoleAdd(ctx, role) })
	}
	if err != nil {
		return false, err
	}
	for _, held := range stored.Perm {
		p := permission{key: string(held.Key), end: string(held.RangeEnd), kind: held.PermType}
		if at := slices.Index(missing, p); at >= 0 {
			missing = slices.Delete(missing, at, at+1)
		} else if changed = true; err == nil {
			err = change(ctx, c, func(ctx context.Context) (*clientv3.AuthRoleRevokePermissionResponse, error) {
				return c.etcd.RoleRevokePermission(ctx, role, p.key, p.end)
			})
		}
	}
	for _, p := range missing {
		if changed = true; err == nil {
			err = change(ctx, c, func(ctx context.Context) (*clientv3.AuthRoleGrantPermissionResponse, error) {
				return c.etcd.RoleGrantPermission(ctx, role, p.key, p.end, clientv3.PermissionType(p.kind))
			})
		}
	}
	return changed, err
}

// enrol makes a user of etcd, with a role.
func (c *Client) enrol(ctx context.Context, name, role, password string) (changed bool, _ error) {
	user, err := c.user(ctx, name)
	switch {
	case err != nil:
	case user == nil:
		user = &clientv3.AuthUserGetResponse{}
		err = change(ctx, c, func(ctx context.Context) (*clientv3.AuthUserAddResponse, error) {
			return c.etcd.UserAddWithOptions(ctx, name, password, &clientv3.UserAddOptions{NoPassword: password == ""})
		})
	case password != "":
		changed, err = c.setPassword(ctx, name, password)
	}
	if err != nil || slices.Contains(user.Roles, role) {
		return changed, err
	}
	return true, change(ctx, c, func(ctx context.Context) (*clientv3.AuthUserGrantRoleResponse, error) {
		return c.etcd.UserGrantRole(ctx, name, role)
	})
}

var errNoPassword = errors.New("it was made to log in by certificate, and etcd cannot give it a password; take its role away first")

// setPassword leaves a password that works alone, since setting one ends the account's logins.
func (c *Client) setPassword(ctx context.Context, name, password string) (changed bool, _ error) {
	if c.enabled {
		_, err := ask(ctx, func(ctx context.Context) (*clientv3.AuthenticateResponse, error) {
			return c.etcd.Authenticate(ctx, name, password)
		})
		if retry.Passwordless(err) {
			return false, errNoPassword
		} else if !errors.Is(err, rpctypes.ErrAuthFailed) {
			return false, err
		}
	}
	return c.enabled, change(ctx, c, func(ctx context.Context) (*clientv3.AuthUserChangePasswordResponse, error) {
		return c.etcd.UserChangePassword(ctx, name, password)
	})
}

// revoke deletes an account's role, and its user unless that has other roles.
func (c *Client) revoke(ctx context.Context, name string) (changed bool, _ error) {
	accounts, err := c.Accounts(ctx)
	at := slices.IndexFunc(accounts, func(a Account) bool { return a.Name == name })
	if err != nil || at < 0 {
		return false, err
	}
	role := accounts[at].roleIn(c.keys)
	user, err := c.user(ctx, name)
	if err == nil && user != nil && !slices.ContainsFunc(user.Roles, func(other string) bool { return other != role }) {
		err = c.deleteUser(ctx, name)
	}
	if err != nil {
		return false, err
	}
	return true, change(ctx, c, func(ctx context.Context) (*clientv3.AuthRoleDeleteResponse, error) {
		return c.etcd.RoleDelete(ctx, role)
	})
}

func (c *Client) deleteUser(ctx context.Context, name string) error {
	return change(ctx, c, func(ctx context.Context) (*clientv3.AuthUserDeleteResponse, error) {
		return c.etcd.UserDelete(ctx, name)
	})
}
