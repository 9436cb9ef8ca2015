package place

import (
	"maps"
	"slices"
	"unique"

	"github.com/coordinator/coordinator/model"
)

// A rule is an apart or together, with its groups looked up.
type rule struct {
	owner    *Job // nil once it binds no more
	together bool
	scope    name
	groups   []*Group // as listed, less those that do not exist
	twice    []*Group // those listed more than once
	// all counts the tasks of every group. A pair that is apart does without, since each reads the other's own tally.
	all *tally
	// pin is the value to which a trial keeps a together whose groups hold nothing, or noValue.
	pin value
}

// link makes the job's rules bind the groups that they name.
func (j *Job) link() {
	j.rules = make([]rule, len(j.spec.Apart)+len(j.spec.Together))
	for i, spec := range slices.Concat(j.spec.Apart, j.spec.Together) {
		r := &j.rules[i]
		*r = rule{owner: j, together: i >= len(j.spec.Apart), scope: unique.Make(string(spec.Over())), pin: noValue}
		r.groups = make([]*Group, 0, len(spec.Groups))
		for _, ref := range spec.Groups {
			if other := j.Resolve(ref); other != nil {
				if g := other.groups[ref.Group]; g != nil && g.spec != nil {
					r.groups = append(r.groups, g)
				}
			}
		}
		r.attach()
	}
	j.soil()
}

func (r *rule) attach() {
	if r.together {
		r.forgoPromises()
	}
	if r.together || len(r.groups) > 2 {
		r.all = &tally{scope: r.scope}
	}
	shared := slices.ContainsFunc(r.groups, func(g *Group) bool { return g.job != r.owner })
	r.countOverSlots(1)
	for _, g := range r.groups {
		if len(g.rules) > 0 && g.rules[len(g.rules)-1] == r {
			r.twice = append(r.twice, g)
			continue
		}
		g.rules = append(g.rules, r)
		g.unbind()
		if shared {
			g.shared = append(g.shared, r)
		}
		if r.all != nil {
			g.pooled = append(g.pooled, r)
			r.all.include(g)
		}
	}
}

func (r *rule) countOverSlots(change int) {
	if r.scope == slotScope {
		for _, g := range r.groups {
			g.job.slotRules += change
		}
	}
}

// Resolve finds the job that a reference is to, and arranges to be told if that may have changed.
func (j *Job) Resolve(ref model.GroupRef) *Job {
	if ref.IsOwn(j.ID()) {
		return j
	}
	c := j.cluster
	if c.mentioning[ref.Job] == nil {
		c.mentioning[ref.Job] = map[*Job]bool{}
	}
	if !c.mentioning[ref.Job][j] {
		c.mentioning[ref.Job][j], j.mentions = true, append(j.mentions, ref.Job)
	}
	if ref.User != "" {
		return c.jobs[model.JobID{User: ref.User, Name: ref.Job}]
	} else if own := c.jobs[model.JobID{User: j.spec.User, Name: ref.Job}]; own != nil {
		return own
	} else if namesakes := c.namesakes[ref.Job]; len(namesakes) == 1 {
		return namesakes[0]
	}
	return nil
}

// unlink undoes link. Many jobs may name one group, so they are best undone together.
func (c *Cluster) unlink(jobs ...*Job) {
	named := map[*Group]bool{}
	for _, j := range jobs {
		for i := range j.rules {
			r := &j.rules[i]
			r.countOverSlots(-1)
			for _, g := range r.groups {
				named[g] = true
			}
			r.owner = nil
		}
		for _, name := range j.mentions {
			if delete(c.mentioning[name], j); len(c.mentioning[name]) == 0 {
				delete(c.mentioning, name)
			}
		}
		j.rules, j.mentions = nil, nil
	}
	gone := func(r *rule) bool { return r.owner == nil }
	for g := range named {
		g.rules, g.pooled, g.shared = slices.DeleteFunc(g.rules, gone), slices.DeleteFunc(g.pooled, gone), slices.DeleteFunc(g.shared, gone)
		g.unbind()
	}
}

// IsMentioned reports whether some job's rule names another job so.
func (c *Cluster) IsMentioned(name string) bool { return len(c.mentioning[name]) > 0 }

// relink looks up again the rules that mention a name, whose job has just been put or removed.
func (c *Cluster) relink(name string) {
	if !c.IsMentioned(name) {
		return
	}
	jobs := slices.SortedFunc(maps.Keys(c.mentioning[name]), byID)
	c.unlink(jobs...)
	for _, j := range jobs {
		j.link()
	}
}

// adrift reports whether the rule is a together that may still choose its value.
func (r *rule) adrift() bool { return r.together && len(r.all.counts) == 0 }

// pinScope is the scope of pin. Which slot of a worker is of no interest.
func (r *rule) pinScope() name {
	if r.scope == slotScope {
		return workerScope
	}
	return r.scope
}
