package jobs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A rule binds every job that it names. So it may name another user's job only if that job's queue admits the rule's
// user, who could compete with it there anyway. Placement and the checker are given the rules without any other names.
type borders struct {
	// naming has, by job name, the jobs whose rules refer to another of that name.
	naming map[string]map[*job]bool
	// unvetted are those for which a name may have come to mean something else.
	unvetted map[*job]bool
}

// A vetting is what has been found of a run's rules.
type vetting struct {
	names []string
	// offLimits are left out of its rules. One that names a user holds the job; a bare name just does not mean such a job.
	offLimits []model.GroupRef
	trespass  error
	// stated is the spec that has the rules. It outlasts a deletion, as they do.
	stated *model.Job
	// seenIn is the queue that it was in when the jobs that name it were last told.
	seenIn string
}

// restate notes which other jobs a run's rules refer to. They are nil once it has ended.
func (b *Book) restate(j *job, stated *model.Job) {
	for _, name := range j.names {
		if delete(b.naming[name], j); len(b.naming[name]) == 0 {
			delete(b.naming, name)
		}
	}
	j.vetting = vetting{stated: stated}
	if delete(b.unvetted, j); stated == nil {
		b.doubtNames(j.id.Name)
		return
	}
	for _, ref := range foreignRefs(stated) {
		if b.naming[ref.Job] == nil {
			b.naming[ref.Job] = map[*job]bool{}
		}
		j.names, b.naming[ref.Job][j], b.unvetted[j] = append(j.names, ref.Job), true, true
	}
}

func foreignRefs(spec *model.Job) (refs []model.GroupRef) {
	for _, rule := range slices.Concat(spec.Apart, spec.Together) {
		for _, ref := range rule.Groups {
			if !ref.IsOwn(spec.ID()) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

func (b *Book) doubtNames(name string) { maps.Copy(b.unvetted, b.naming[name]) }

// noteQueue follows the review of a job, which may be new or have moved.
func (b *Book) noteQueue(j *job) {
	if queue := j.placed.Share().Queue().Name; queue != j.seenIn {
		j.seenIn = queue
		b.doubtNames(j.id.Name)
	}
}

// vetRules follows the reviews, which have put each job in its queue.
func (b *Book) vetRules() {
	for len(b.unvetted) > 0 {
		due := byAge(b.unvetted)
		clear(b.unvetted)
		for _, j := range due {
			if j.stated != nil && b.vet(j) {
				b.touch(j)
				b.review(j)
			}
		}
	}
}

// mayLiftLimits reports whether a job that was off limits to some rule may have ended since the rules were vetted.
func (b *Book) mayLiftLimits() bool {
	for j := range b.unvetted {
		if len(j.offLimits) > 0 {
			return true
		}
	}
	return false
}

// vet reports whether it has changed the rules that are in force.
func (b *Book) vet(j *job) (changed bool) {
	var offLimits []model.GroupRef
	j.trespass = nil
	for _, ref := range foreignRefs(j.stated) {
		other := j.placed.Resolve(ref)
		if other == nil || other.ID().User == j.id.User {
			continue
		} else if err := other.Share().Queue().AdmitUser(j.id.User); err != nil {
			if offLimits = append(offLimits, ref); ref.User != "" {
				j.trespass = fmt.Errorf("its rules may not name job %v, since %w", other.ID(), err)
			}
		}
	}
	if slices.Equal(offLimits, j.offLimits) {
		return false
	}
	if j.marked > 0 {
		b.dropEarmarks()
	}
	allowed := *j.stated
	allowed.Apart, allowed.Together = rulesWithout(allowed.Apart, offLimits), rulesWithout(allowed.Together, offLimits)
	j.offLimits, j.followed, j.staleWhy = offLimits, false, true
	b.enforce(j, &allowed)
	b.doubtEarmarks()
	for _, g := range j.groups {
		g.work, g.stale = nil, true
	}
	b.stir()
	return true
}

func rulesWithout(rules []model.Rule, refs []model.GroupRef) []model.Rule {
	rules = slices.Clone(rules)
	for i := range rules {
		rules[i].Groups = slices.DeleteFunc(slices.Clone(rules[i].Groups), func(ref model.GroupRef) bool { return slices.Contains(refs, ref) })
	}
	return rules
}

func byAge(jobs map[*job]bool) []*job { return slices.SortedFunc(maps.Keys(jobs), older) }
