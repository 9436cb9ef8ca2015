package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

func explainQueue(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	e, err := cluster.ExplainQueue(ctx, name)
	return show(c, e, err, func(e admin.QueueExplanation) [][][]string {
		self := []admin.Queue{e.Queue}
		return [][][]string{
			queueSummary(e), shareTable.section(self), grievanceTable(e).section(e.Grievances), waitingJobsSection(e.Waiting),
			queueTable.section(slices.Concat(e.Ancestors, self, e.Children)), latelyTable.section(e.Events),
		}
	})
}

func explainUser(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	e, err := cluster.ExplainUser(ctx, name)
	return show(c, e, err, func(e admin.UserExplanation) [][][]string {
		var rows summary
		rows.add("User:", e.Name)
		rows.addIf(!e.Declared, "Declared:", `no; the limits are those of "*"`)
		rows.add("May submit to:", cmp.Or(words.Some(e.Queues, maxRowsShown), "no queue"))
		rows.addWaits(e.Findings)
		return [][][]string{
			rows, userTable.section([]admin.User{e.User}), waitingJobsSection(e.Waiting), plannedReservations.firstOf(e.Reservations, maxRowsShown),
			latelyTable.section(e.Events),
		}
	})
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
	rows.add(fmt.Sprintf("Below %.4g%% of its share:", 100**p.Threshold), preempts(*p.BelowShare))
	rows.add("A higher priority:", preempts(*p.Priority))
	rows.add("When preempted:", "its tasks have "+brief(time.Duration(*p.StopTimeout))+" to stop")
	if e.Reservable != nil {
		r := e.Reservable.WithDefaults()
		rows.add("Reservable:", fmt.Sprintf("%s, in steps of %s", bound(r.Capacity), brief(time.Duration(r.Step))))
		rows.add("A user may book:", fmt.Sprintf("%.4g%% at once, and %.4g%% on average over %s", 100*r.UserMax, 100*r.UserAverage, brief(time.Duration(r.Window))))
		rows.add("Capacity is awaited:", "for "+brief(time.Duration(r.Grace))+", before bookings are moved or dropped")
	}
	rows.addWaits(e.Findings)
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
	return "preempts after " + brief(time.Duration(wait))
}

var shareTable = table[admin.Queue]{
	header: []string{"POOL", "MIN", "GUARANTEE", "MAX", "DEMAND", "FAIR SHARE", "USED"},
	several: func(q admin.Queue) (rows [][]string) {
		shares := sharesOf(q)
		for _, pool := range model.PoolsOf(shares) {
			bounds, s := q.In(pool), shares[pool]
			rows = append(rows, []string{
				pool, bound(bounds.Min), everyTotal(s.Guarantee), bound(bounds.Max), someTotals(s.Demand), someTotals(s.FairShare), someTotals(s.Used),
			})
		}
		return rows
	},
}

func grievanceTable(e admin.QueueExplanation) table[admin.Grievance] {
	served := len(e.Findings) == 0 // there is a leader, and it can use the spec
	return table[admin.Grievance]{
		header: []string{"SHORT OF", "POOL", "SINCE", "PREEMPTION"},
		row: func(g admin.Grievance) []string {
			what := "its " + g.Below
			if g.Own {
				what = "its own jobs' " + g.Below
			}
			return []string{what, g.Pool, localTime(g.Since), describePreemption(g.Preempts, time.Now(), served)}
		},
	}
}
