// Package access sets up etcd's users and roles, so that each program and person can write only its own keys.
package access

import (
	"fmt"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/authpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
)

// A Role is what an account may do in one cluster.
type Role string

// The roles. All but Worker and Fleet read the whole cluster.
const (
	Coordinator Role = "coordinator"
	// Worker is for the worker that has the account's name.
	Worker Role = "worker"
	// Fleet is for workers whose names are not known ahead: any that begins with the account's name and a hyphen.
	Fleet Role = "fleet"
	// Operator manages sets, queues and workers, and the jobs and reservations of all users.
	Operator Role = "operator"
	// User manages the jobs and reservations under the account's name.
	User     Role = "user"
	ReadOnly Role = "read-only"
	// None takes an account's role away.
	None Role = "none"
)

func roles() []Role { return []Role{Coordinator, Worker, Fleet, Operator, User, ReadOnly, None} }

// Limits says what the role leaves an account able to do, to follow "and".
func (r Role) Limits() string {
	return map[Role]string{
		Coordinator: "may only run coordinators, and look",
		Worker:      "may only run the worker of that name",
		Fleet:       "may only run workers whose names begin with that name and a hyphen",
		Operator:    "may not write results, or change etcd's accounts and members",
		User:        "may only look, and change its own jobs and reservations",
		ReadOnly:    "may only look",
		None:        "'coordctl roles' can give it one",
	}[r]
}

// Root is etcd's own name for the account, and for the role, that may do anything.
const Root = "root"

// An Account is a user of etcd, with its role in one cluster.
type Account struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// Validate checks the name and the role.
func (a Account) Validate() error {
	if !slices.Contains(roles(), a.Role) {
		var known []string
		for _, role := range roles() {
			known = append(known, string(role))
		}
		return suggest.Unknown("role", string(a.Role), known)
	} else if err := model.ValidateName(a.Name); err != nil {
		return fmt.Errorf("the name of a %s %w", a.Role, err)
	} else if a.Name == Root {
		return fmt.Errorf("%q is etcd's own account, which may do anything", Root)
	}
	return nil
}

func (a Account) runs(worker string) bool {
	return a.Role == Worker && worker == a.Name || a.Role == Fleet && strings.HasPrefix(worker, a.Name+"-")
}

// roleIn names the account's own role in etcd. It has no slash after the prefix, so those of two clusters never meet.
func (a Account) roleIn(keys records.Keys) string {
	return keys.Prefix() + string(a.Role) + ":" + a.Name
}

// accountOf undoes roleIn.
func accountOf(keys records.Keys, etcdRole string) (a Account, ours bool) {
	rest, ours := strings.CutPrefix(etcdRole, keys.Prefix())
	role, name, _ := strings.Cut(rest, ":")
	a = Account{Name: name, Role: Role(role)}
	return a, ours && a.Validate() == nil
}

// A permission is for one key if it has no end.
type permission struct {
	key, end string
	kind     authpb.Permission_Type
}

func (a Account) permissions(keys records.Keys) (all []permission) {
	allow := func(kind authpb.Permission_Type, paths ...string) {
		for _, path := range paths {
			p := permission{key: path, kind: kind}
			if strings.HasSuffix(path, "/") || a.Role == Fleet {
				p.end = clientv3.GetPrefixRangeEnd(path)
			}
			all = append(all, p)
		}
	}
	read, write := authpb.Permission_READ, authpb.Permission_READWRITE
	if a.Role != Worker && a.Role != Fleet {
		allow(read, keys.Prefix())
	}
	switch a.Role {
	case Coordinator:
		// It removes the jobs and reservations that have ended, and reruns those that recur.
		allow(write, keys.Of(records.Candidate), keys.Results(), keys.Of(records.JobSpec), keys.Of(records.ReservationSpec))
	case Worker:
		allow(read, keys.Pages(records.GrantPage, a.Name), keys.Of(records.Peers), keys.Of(records.Candidate))
		allow(write, keys.Named(records.Registration, a.Name), keys.Pages(records.ReportPage, a.Name))
	case Fleet:
		names := a.Name + "-"
		allow(read, keys.Named(records.GrantPage, names), keys.Of(records.Peers), keys.Of(records.Candidate))
		allow(write, keys.Named(records.Registration, names), keys.Named(records.ReportPage, names))
	case Operator:
		// To evict a worker is to revoke its lease, for which etcd wants leave to write every key on it.
		allow(write, keys.Specs(), keys.Of(records.Registration), keys.Of(records.ReportPage))
	case User:
		allow(write, keys.Pages(records.JobSpec, a.Name), keys.Pages(records.ReservationSpec, a.Name), keys.Named(records.UserFence, a.Name))
	default:
	}
	return all
}
