package fairshare

import (
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

// An account is what a job uses and asks for of one pool.
type account struct {
	branch      *branch // of its queue's own jobs
	wallet      *wallet
	used, asked sums
	sizeless    int
	// guest is the job's place in this pool's line if it asks for it, but takes its turns in another. It is only for appeals.
	guest *entry
}

func (j *Job) account(pool string) *account {
	for _, a := range j.accounts {
		if a.branch.pool.name == pool {
			return a
		}
	}
	p := j.tree.pool(pool)
	a := &account{branch: j.queue.ownBranch(p), wallet: j.user.wallet(p)}
	j.accounts, p.accounts, a.wallet.accounts = append(j.accounts, a), p.accounts+1, a.wallet.accounts+1
	return a
}

func (j *Job) closeAccounts() {
	for _, a := range lists.Take(&j.accounts) {
		if a.wallet.accounts--; a.wallet.accounts == 0 {
			j.user.wallets = slices.DeleteFunc(j.user.wallets, func(w *wallet) bool { return w == a.wallet })
		}
		a.branch.pool.accounts--
		j.tree.prune(a.branch.pool)
	}
}

// Use adds tasks of a size to what the job holds of a pool, or takes them off. See also Relieve.
func (j *Job) Use(pool string, size model.Size, tasks int) {
	a, sizeless := j.account(pool), 0
	if len(size) == 0 {
		sizeless = tasks
	}
	a.used.add(size, tasks)
	a.wallet.used.add(size, tasks)
	for b := a.branch; b != nil; b = b.parent {
		b.used.add(size, tasks)
		b.sizeless += sizeless
		b.reweigh()
	}
	j.tasks, a.sizeless = j.tasks+tasks, a.sizeless+sizeless
	j.touch()
}

// Ask adds tasks of a size to those that wait for a pool, or takes them off.
func (j *Job) Ask(pool string, size model.Size, tasks int) {
	if tasks == 0 {
		return
	}
	a := j.account(pool)
	if a.asked.add(size, tasks); j.discounted {
		a.branch.idle.add(size, tasks)
	}
	j.touch()
	for b := a.branch; b != nil; b = b.parent {
		if b.asked.add(size, tasks); len(b.min) > 0 {
			b.reweigh()
		}
	}
}

// carry adds the whole account to its branches, or takes it off them.
func (a *account) carry(sign int) {
	for b := a.branch; b != nil; b = b.parent {
		b.used.merge(a.used, sign)
		b.asked.merge(a.asked, sign)
		b.sizeless += sign * a.sizeless
		b.reweigh()
	}
}
