package manifest

import (
	"fmt"
	"math"
	"strings"

	"github.com/coordinator/coordinator/model"
)

func jobFields(j *model.Job) fields {
	return fields{
		"user":         text(&j.User),
		"queue":        text(&j.Queue),
		"priority":     priority(&j.Priority),
		"gang":         boolean(&j.Gang),
		"policy":       text(&j.Policy),
		"groups":       required(objects(&j.Groups, groupFields)),
		"apart":        objects(&j.Apart, ruleFields),
		"together":     objects(&j.Together, ruleFields),
		"longRunning":  boolean(&j.LongRunning),
		"retries":      optional(&j.Retries, count),
		"backoff":      nonZero(&j.Backoff, duration, "to retry at once, write a short one such as 1ms"),
		"grace":        duration(&j.Grace),
		"retention":    nonZero(&j.Retention, duration, "to remove the job as soon as it ends, write a short one such as 1s"),
		"localityWait": nested(fields{"worker": optional(&j.LocalityWait.Worker, duration), "rack": optional(&j.LocalityWait.Rack, duration)}),
		"search": nested(fields{
			"steps": nonZero(&j.Search.Steps, steps, "leave it out for no limit"),
			"time":  nonZero(&j.Search.Time, duration, "to search as little as can be, write steps: 1"),
		}),
		"reservation":   text(&j.Reservation),
		"perOccurrence": boolean(&j.PerOccurrence),
	}
}

func priority(into *int) field { return whole(into, math.MinInt32, math.MaxInt32) }

// Whole numbers are read through a float64, which is exact up to here.
const maxSteps = 1 << 53

func steps(into *int64) field { return whole(into, 0, maxSteps) }

func groupFields(g *model.Group) fields {
	return fields{
		"name":       required(text(&g.Name)),
		"count":      optional(&g.Count, tasks),
		"resources":  mapping(&g.Resources, amount),
		"selector":   mapping(&g.Selector, textOrTexts),
		"pools":      nonEmpty(&g.Pools, "leave it out for the default pool"),
		"maxPer":     mapping(&g.MaxPer, count),
		"minDomains": mapping(&g.MinDomains, count),
		"prefer":     textOrTexts(&g.Prefer),
		"avoid":      textOrTexts(&g.Avoid),
		"locality":   objects(&g.Locality, askFields),
		"params":     params(&g.Params),
		"timeLimit":  nonZero(&g.TimeLimit, duration, "leave it out for no limit"),
		"after":      textOrTexts(&g.After),
		"stage":      optional(&g.Stage, count),
	}
}

func tasks(into *int) field { return whole(into, 0, model.MaxTasksPerJob) }

func askFields(a *model.Ask) fields {
	return fields{
		"worker": text(&a.Worker),
		"rack":   text(&a.Rack),
		"count":  nonZero(&a.Count, tasks, "to ask for no task there, take the entry out"),
		"strict": boolean(&a.Strict),
	}
}

func ruleFields(r *model.Rule) fields {
	return fields{
		"scope": text(&r.Scope),
		"groups": required(each(func(v value) error {
			r.Groups = append(r.Groups, model.GroupRef{})
			return encoded(&r.Groups[len(r.Groups)-1]).read(v)
		}).shaped(textsShape)),
	}
}

func (m *Manifest) parseJob(v value, d *Document, common fields) error {
	var j model.Job
	if err := v.object(common.with(jobFields(&j))); err != nil {
		return err
	}
	if err := m.own(v, &j.User); err != nil {
		return err
	}
	if owner, name, qualified := strings.Cut(j.Reservation, "/"); qualified && owner != j.User {
		return v.at("reservation").fail(fmt.Errorf("is %.64q's, and only its owner's jobs can use it; this job is %s's", owner, j.User))
	} else if qualified {
		j.Reservation = name
	}
	j.Name = d.Name
	if err := v.check(j.Validate()); err != nil {
		return err
	}
	if m.tasks += j.Tasks(); m.tasks > MaxTasks {
		return v.at("groups").fail(fmt.Errorf("bring the tasks of all jobs above the limit of %d", MaxTasks))
	}
	m.Jobs, m.jobPlaces = append(m.Jobs, j), append(m.jobPlaces, jobPlace{d.Position, v.lineOf("queue"), v.lineOf("priority")})
	return m.declare(v, Job, j.ID().String())
}

// own gives the manifest's user what names none.
func (m *Manifest) own(v value, user *string) error {
	if *user != "" {
		return nil
	} else if err := model.ValidateName(m.user); err != nil {
		return v.child("user", v.line, v.node).fail(fmt.Errorf("is required, since your own name cannot stand in: it %w", err))
	}
	*user = m.user
	return nil
}

func poolFields(p *model.Pool) fields { return fields{"lend": boolean(&p.Lend)} }

func (m *Manifest) parsePool(v value, d *Document, common fields) error {
	var p model.Pool
	if err := v.object(common.with(poolFields(&p))); err != nil {
		return err
	}
	p.Name = d.Name
	if err := v.check(p.Validate()); err != nil {
		return err
	}
	m.Pools = append(m.Pools, p)
	return m.declare(v, Pool, p.Name)
}
