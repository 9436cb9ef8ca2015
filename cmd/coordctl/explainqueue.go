package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func explainQueue(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	e, err := cluster.ExplainQueue(ctx, name)
	if err != nil {
		return err
	} else if wantsJSON(c) {
		return printJSON(e)
	}
	self := []admin.Queue{e.Queue}
	return printSections(
		queueSummary(e), shareTable.section(self), grievanceTable.section(e.Grievances), queueTable.section(slices.Concat(e.Ancestors, self, e.Children)))
}

func queueSummary(e admin.QueueExplanation) (rows summary) {
	p := e.Preemption
	rows.add("Queue:", e.Name)
	rows.addIf(!e.Declared, "Declared:", "no; it has the defaults, and what it inherits")
	rows.addIf(e.Closed, "Closed:", fmt.Sprintf("until 'coordctl open queue %s'", e.ClosedBy))
	rows.add("Weight:", weight(e.Weight))
	rows.add("Order:", string(e.Order))
	rows.add("Users:", cmp.Or(strings.Join(e.Users, ", "), "anyone"))
	rows.add("Max priority:", limit(e.MaxPriority))
	rows.add("Max running jobs:", limit(e.MaxRunningJobs))
	rows.add("Jobs:", fmt.Sprintf("%d running, %d waiting", e.Status.RunningJobs, e.Status.WaitingJobs))
	rows.add("Below its min:", preempts(*p.BelowMin))
	rows.add(fmt.Sprintf("Below %v of its share:", *p.Threshold), preempts(*p.BelowShare))
	rows.add("A higher priority:", preempts(*p.Priority))
	rows.add("When preempted:", fmt.Sprintf("its tasks have %v to stop", *p.StopTimeout))
	for _, f := range e.Findings {
		rows.add("Waiting:", f.Reason)
	}
	return rows
}

func limit(most *int) string {
	if most == nil {
		return "no limit"
	}
	return itoa(*most)
}

func preempts(wait model.Wait) string {
	if wait == model.Never {
		return "never preempts"
	}
	return "preempts after " + wait.String()
}

var shareTable = table[admin.Queue]{
	header: []string{"POOL", "MIN", "GUARANTEE", "MAX", "DEMAND", "FAIR SHARE", "USED"},
	several: func(q admin.Queue) (rows [][]string) {
		shares := sharesOf(q)
		for _, pool := range poolsOf(shares) {
			bounds, s := q.In(pool), shares[pool]
			rows = append(rows, []string{
				pool, bound(bounds.Min), everyTotal(s.Guarantee), bound(bounds.Max), someTotals(s.Demand), someTotals(s.FairShare), someTotals(s.Used),
			})
		}
		return rows
	},
}

var grievanceTable = table[admin.Grievance]{
	header: []string{"SHORT OF", "POOL", "SINCE", "PREEMPTS FROM"},
	row: func(g admin.Grievance) []string {
		what, from := "its "+g.Below, "never"
		if g.Own {
			what = "its own jobs' " + g.Below
		}
		if !g.Preempts.IsZero() {
			from = localTime(g.Preempts)
		}
		return []string{what, g.Pool, localTime(g.Since), from}
	},
}
