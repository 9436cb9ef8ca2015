package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A rule keeps groups apart or together. Its tally has a group's tasks once for each time that the group is listed.
type rule struct {
	tally
	job      *job
	spec     *model.Rule
	together bool
	// groups are those listed that exist, and names those of the other jobs that it refers to.
	groups []*group
	names  []string
}

func (t *Tasks) addRule(j *job, spec *model.Rule, together bool) {
	r := &rule{tally: tally{spec.Over(), counts[value]{}}, job: j, spec: spec, together: together}
	for _, ref := range spec.Groups {
		if !ref.IsOwn(j.id) && !slices.Contains(r.names, ref.Job) {
			r.names, t.naming[ref.Job] = append(r.names, ref.Job), append(t.naming[ref.Job], r)
		}
	}
	j.rules = append(j.rules, r)
	t.bind(r)
}

func (t *Tasks) removeRule(r *rule) {
	r.unbind()
	for _, name := range r.names {
		unlist(t.naming, name, r)
	}
}

// rebinding makes a change to the jobs of a name, and then looks up again what the rules mean by that name.
func (t *Tasks) rebinding(name string, change func()) {
	for _, r := range slices.Backward(t.naming[name]) {
		r.unbind()
	}
	change()
	for _, r := range t.naming[name] {
		t.bind(r)
	}
}

func (t *Tasks) bind(r *rule) {
	r.groups = slices.Grow(r.groups, len(r.spec.Groups))
	for _, ref := range r.spec.Groups {
		if g := t.resolve(r.job, ref); g != nil && g.spec != nil {
			r.groups, g.rules = append(r.groups, g), append(g.rules, r)
			r.addGroup(g)
			if r.scope == model.SlotScope {
				g.job.slotRules++
			}
		}
	}
}

func (r *rule) unbind() {
	for _, g := range r.groups {
		g.rules = without(g.rules, r)
		if r.scope == model.SlotScope {
			g.job.slotRules--
		}
	}
	r.groups = nil
	clear(r.tasks)
}

func (t *Tasks) resolve(from *job, ref model.GroupRef) *group {
	if ref.IsOwn(from.id) {
		return from.groups[ref.Group]
	} else if j := t.jobs[model.JobID{User: cmp.Or(ref.User, from.id.User), Name: ref.Job}]; j != nil && j.spec != nil {
		return j.groups[ref.Group]
	} else if named := t.byName[ref.Job]; ref.User == "" && len(named) == 1 {
		return named[0].groups[ref.Group]
	}
	return nil
}

// allows returns an error if the rule keeps a new task of a group from a seat.
func (r *rule) allows(g *group, s seat) error {
	switch there := r.at(s); {
	case r.together && there == 0 && len(r.tasks) > 0:
		return fmt.Errorf("%w: job %s lists %s, and none of their tasks is in %s", ErrTogether, r.job.id, r.listed(), r.describe(s))
	case !r.together && there > 0 && there > g.over(r.scope).at(s):
		return fmt.Errorf("%w: job %s lists %s, and %s has %d of another entry's", ErrApart, r.job.id, r.listed(), r.describe(s), there-g.over(r.scope).at(s))
	}
	return nil
}

func (r *rule) listed() string {
	const most = 4
	if refs := r.spec.Groups; len(refs) > most {
		return fmt.Sprintf("%v and %d more", refs[:most], len(refs)-most)
	}
	return fmt.Sprint(r.spec.Groups)
}
