package fairshare

import (
	"errors"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// Limit words the one that holds the job, or is empty if it waits only for room, or for nothing.
func (j *Job) Limit() string {
	j.tree.sync()
	if j.home == nil {
		return ""
	} else if j.barred {
		refusal := j.refusal()
		if field, is := errors.AsType[*model.FieldError](refusal); is {
			refusal = field.Err
		}
		return refusal.Error()
	} else if l := j.fullLimit(); l != nil {
		return fmt.Sprintf("%s runs %s, and its maxRunningJobs is %d", l.title, words.Count(l.running, "job"), l.most)
	} else if p := j.emptyPurse(); p != nil {
		return bound{p, j.home.branch.pool, j.tree.least[j.class]}.String()
	}
	return ""
}

// Held reports whether Limit has anything to say.
func (j *Job) Held() bool {
	j.tree.sync()
	return j.home != nil && (j.barred || j.fullLimit() != nil || j.Capped())
}

// Barred reports whether the job's queue does not exist, or does not admit it.
func (j *Job) Barred() bool { return j.barred }

// Bound words a max that the job came up against in its last turn, or is empty if there was none.
// Unless it is a gang, that is only one which has no room for another task.
func (j *Job) Bound(gang bool) string {
	for _, b := range j.bounds {
		if gang || !b.purse.holds(b.size) {
			return b.String()
		}
	}
	return ""
}

func (b bound) String() string {
	p := b.purse
	_, short := p.max.room(p.used, b.size, 1)
	var more string
	if short == (resource{}) { // there is room for some of a gang
		short, more = b.size[slices.IndexFunc(b.size, func(n model.Need) bool { return p.max.find(n.Name) != nil })].Name, "more than is left"
	} else if more = b.size.Of(short).String() + " more"; model.TotalOf(b.size.Of(short), 1).Compare(p.max.of(short)) > 0 {
		more = b.size.Of(short).String() + " at once, and so cannot start until that is raised"
	}
	return fmt.Sprintf("%s has a max of %v %s%s and uses %v; the job needs %s", p.holder.title, p.max.of(short), short.Value(), b.pool.where(), p.used.of(short), more)
}

func (p *pool) where() string {
	if p.name == model.DefaultPool {
		return ""
	}
	return " in pool " + p.name
}

// OverShare reports whether the waiting job would go past a fair share, as of the last Divide, while other queues use the pool.
func (j *Job) OverShare() bool {
	b, _ := j.fullShare()
	return b != nil
}

// Share words the one that OverShare has found.
func (j *Job) Share() string {
	b, short := j.fullShare()
	return fmt.Sprintf("%s has a fair share of %v %s%s and uses %v; the job needs %v more",
		b.holder.title, b.share.of(short), short.Value(), b.pool.where(), b.used.of(short), j.tree.least[j.class].Of(short))
}

func (j *Job) fullShare() (b *branch, short resource) {
	for b := j.home.branch.parent; b != nil; b = b.parent {
		fit, short := b.share.room(b.used, j.tree.least[j.class], 1)
		if fit == 0 && b.share.of(short).Compare(b.demand.of(short)) < 0 && b.hasOthersBeside() {
			return b, short
		}
	}
	return nil, short
}
