package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/scheduling/check"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "hold all that is granted and booked against the hard rules",
		Description: "Reads the cluster once, and judges it with code that shares nothing with the planner. Exits with 1 if there is a violation.\n" +
			"What is pending follows from a change that the leader has yet to carry out, and what is tolerated may last.",
		Action: checkCluster,
	}
}

func checkCluster(c *cli.Context) error {
	if c.Args().Present() {
		return usage(c)
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		report, err := slowly(ctx, "checking", func() (check.Report, error) { return cluster.Check(ctx) })
		if err = show(c, report, err, reportSections); err == nil && report.Violations.Count > 0 {
			err = errors.New("found " + words.Count(report.Violations.Count, "violation"))
		}
		return err
	})
}

func reportSections(r check.Report) [][][]string {
	var totals summary
	totals.add("Checked:", fmt.Sprintf("%s, %s, %s, %s",
		words.Count(r.Workers, "worker"), words.Count(r.Replicas, "replica"), words.Count(r.Tasks, "task"), words.Count(r.Bookings, "booking")))
	totals.add("Violations:", itoa(r.Violations.Count))
	totals.addIf(r.Pending.Count > 0, "Pending:", fmt.Sprintf("%d, from changes that the leader has yet to carry out", r.Pending.Count))
	totals.addIf(r.Tolerated.Count > 0, "Tolerated:", fmt.Sprintf("%d, which may last", r.Tolerated.Count))
	return [][][]string{
		breachSection("VIOLATED", r.Violations, check.MaxListed), breachSection("PENDING", r.Pending, maxRowsShown),
		breachSection("TOLERATED", r.Tolerated, maxRowsShown), totals,
	}
}

func breachSection(heading string, breaches check.Breaches, most int) [][]string {
	t := table[check.Breach]{
		header: []string{heading, "BY", "HOW"},
		row:    func(b check.Breach) []string { return []string{string(b.Rule), b.Subject, b.Reason} },
	}
	return withMore(t.section(breaches.Listed[:min(len(breaches.Listed), most)]), breaches.Count-most)
}
