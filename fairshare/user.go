package fairshare

import (
	"github.com/coordinator/coordinator/model"
)

// A user lasts for as long as it has jobs.
type user struct {
	tree *Tree
	name string
	spec model.User // with the default's limits
	limit
	jobs    map[*Job]bool
	wallets []*wallet
}

// A wallet is a user's purse in one pool.
type wallet struct {
	purse
	pool     *pool
	gate     gate
	accounts int
}

// fewestLetBack is how many of a class that a user's max holds go back in line at least, so that shares decide among them.
const fewestLetBack = 16

// PutUser declares a user's limits, or changes them.
func (t *Tree) PutUser(spec model.User) {
	t.userSpecs[spec.Name] = &spec
	t.reviseUsers(spec.Name)
}

// RemoveUser takes a declaration back.
func (t *Tree) RemoveUser(name string) {
	delete(t.userSpecs, name)
	t.reviseUsers(name)
}

func (t *Tree) reviseUsers(name string) {
	if u := t.users[name]; u != nil {
		u.revise()
	} else if name == model.AnyUser {
		for _, u := range t.users {
			u.revise()
		}
	}
}

func (t *Tree) user(name string) *user {
	u := t.users[name]
	if u == nil {
		u = &user{tree: t, name: name, jobs: map[*Job]bool{}}
		u.init(t, "user "+name)
		u.revise()
		t.users[name] = u
	}
	return u
}

func (u *user) revise() {
	u.spec = u.tree.userSpecs.Resolved(u.name)
	toggled := u.setMost(u.spec.MaxRunningJobs)
	for _, w := range u.wallets {
		free := len(w.max) == 0
		if w.setMax(u.spec.In(w.pool.name)) {
			toggled = toggled || free
			w.relieve()
		}
	}
	if toggled {
		for j := range u.jobs {
			j.revise()
		}
	}
}

func (u *user) wallet(p *pool) *wallet {
	for _, w := range u.wallets {
		if w.pool == p {
			return w
		}
	}
	w := &wallet{pool: p, purse: purse{holder: &u.limit}}
	w.gate = gate{tree: u.tree, before: byPriority, slack: func(c Class) int {
		if fit, _ := w.max.room(w.used, u.tree.least[c], model.MaxTasksPerJob); fit > 0 {
			return max(fit, fewestLetBack)
		}
		return 0
	}}
	w.setMax(u.spec.In(p.name))
	u.wallets = append(u.wallets, w)
	return w
}
