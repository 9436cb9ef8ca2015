package main

import (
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

func explainJob(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	id, err := cluster.ResolveJob(ctx, name)
	if err != nil {
		return err
	}
	e, err := cluster.ExplainJob(ctx, id)
	return show(c, e, err, jobSections)
}

// The text has room for this many censuses. JSON has them all.
const maxCensusesShown = 3

func jobSections(e model.JobExplanation) [][][]string {
	groups := groupTable.section(e.Status.Groups)
	if len(e.Status.Groups) == model.MaxGroupsInStatus {
		groups = append(groups, []string{fmt.Sprintf("(at most %d groups are shown)", model.MaxGroupsInStatus)})
	}
	return slices.Concat(
		[][][]string{append(jobSummary(model.JobID{User: e.User, Name: e.Name}, e.Status), standingSummary(e.Standing, e.Status)...)},
		taskCensusSections(e.Censuses),
		[][][]string{groups, localityTable.section(e.Status.Groups), withMore(taskFindingTable.section(beyondReason(e)), e.More), latelyTable.section(e.Events)})
}

func taskCensusSections(censuses []model.Census) (sections [][][]string) {
	for _, census := range censuses[:min(len(censuses), maxCensusesShown)] {
		sections = append(sections, censusSection("A TASK OF "+census.Of, census))
	}
	return sections
}

// beyondReason leaves out the findings of whole groups that the job's reason has already given.
func beyondReason(e model.JobExplanation) []model.Finding {
	return slices.DeleteFunc(e.Findings, func(f model.Finding) bool {
		if len(e.Status.Groups) > 1 {
			f.Reason = "group " + f.Group + ": " + f.Reason
		}
		return f.Index == nil && strings.Contains(e.Status.Reason, f.Reason)
	})
}

func jobSummary(id model.JobID, s model.JobStatus) (rows summary) {
	rows.add("Job:", id.String())
	rows.add("State:", string(s.State))
	rows.addIf(s.State == model.JobStopping, "Outcome:", string(s.Outcome))
	rows.add("Tasks:", admin.DescribeTasks(s.TaskCounts))
	rows.add("Attempts:", itoa(s.Attempts))
	rows.addIf(s.Preempted > 0, "Preempted:", words.Count(s.Preempted, "attempt"))
	rows.addIf(!s.Started.IsZero(), "Started:", localTime(s.Started))
	rows.addIf(!s.Ended.IsZero(), "Ended:", localTime(s.Ended))
	rows.addIf(!s.State.Ended(), "Settled:", yesOrNo(s.Settled))
	rows.addIf(s.Reason != "", "Reason:", withCause(s.Cause, s.Reason))
	rows.addIf(s.Claim != nil, "Claim:", describeClaim(s.Claim))
	rows.addIf(s.Search != nil, "Last search:", describeSearch(s.Search))
	if d := s.Draw; d != nil {
		rows.addIf(!d.Deadline.IsZero(), "Reserved:", describeWindow(d.Arrival, d.Deadline))
		rows.addIf(!d.Expires.IsZero(), "Booked until:", localTime(d.Expires))
		rows.addIf(!s.State.Ended(), "On bookings:", words.Count(d.Tasks, "task"))
		rows.addIf(d.Held > 0, "Room held for:", words.Count(d.Held, "task"))
		rows.addIf(!d.NextRun.IsZero(), "Next run:", localTime(d.NextRun))
	}
	return rows
}

func standingSummary(s *model.Standing, status model.JobStatus) (rows summary) {
	if s == nil {
		return nil
	}
	rows.add("Queue:", s.Queue)
	rows.addIf(!strings.Contains(status.Reason, s.Limit), "Held by:", s.Limit)
	if s.Line != nil {
		rows.add("In line:", fmt.Sprintf("%d of %d for %s", s.Line.Place, s.Line.Of, s.Line.For))
	}
	rows.addIf(!s.Preempts.IsZero(), "Preemption:", describePreemption(s.Preempts, time.Now(), status.Cause != model.Unknown))
	asks, headroom := byPool(s.Asks, someTotals), byPool(s.Headroom, everyTotal)
	rows.addIf(asks != "", "Still asks for:", asks)
	rows.addIf(headroom != "", "Headroom:", headroom)
	return rows
}

func describeClaim(claim *model.Claim) string {
	if claim == nil {
		return ""
	}
	return fmt.Sprintf("on pool %s, since %s", claim.Pool, localTime(claim.Since))
}

// describePreemption says when a wait ends. If it has, and victims are being looked for, then none have been found.
func describePreemption(due, now time.Time, sought bool) string {
	switch {
	case due.IsZero():
		return "never"
	case due.After(now):
		return fmt.Sprintf("due in %s, at %s", brief(max(time.Second, due.Sub(now).Round(time.Second))), localTime(due))
	case sought:
		return "due since " + localTime(due) + ", but no task that may be stopped makes room"
	default:
		return "due since " + localTime(due)
	}
}

func describeSearch(s *model.SearchStats) string {
	if s == nil {
		return ""
	}
	return fmt.Sprintf("%d steps, %d backtracks, %v", s.Steps, s.Backtracks, time.Duration(s.Time).Round(10*time.Microsecond))
}

var groupTable = table[model.GroupStatus]{
	header: []string{"GROUP", "COUNT", "ATTEMPTS", "TASKS"},
	row: func(g model.GroupStatus) []string {
		return []string{g.Name, itoa(g.Tasks), itoa(g.Attempts), admin.DescribeTasks(g.TaskCounts)}
	},
}

var localityTable = table[model.GroupStatus]{
	header: []string{"LOCALITY OF", "ON WORKER", "IN RACK", "ELSEWHERE", "PENDING ASKS"},
	only:   func(g model.GroupStatus) bool { return g.Locality != nil },
	row: func(g model.GroupStatus) []string {
		return []string{g.Name, itoa(g.Locality.OnWorker), itoa(g.Locality.InRack), itoa(g.Locality.Elsewhere), describeAsks(g.Locality.Pending, g.Waiting)}
	},
}

func describeAsks(asks []model.Ask, anywhere int) string {
	texts := make([]string, len(asks))
	for i, ask := range asks {
		place := "on " + ask.Worker
		if ask.Rack != "" {
			place = "in rack " + ask.Rack
		}
		if texts[i] = fmt.Sprint(ask.Tasks(), " ", place); ask.Strict {
			texts[i] += " (strict)"
		}
	}
	if anywhere > 0 {
		texts = append(texts, fmt.Sprint(anywhere, " in all"))
	}
	return strings.Join(texts, ", ")
}

var taskFindingTable = table[model.Finding]{
	header: []string{"FINDING", "GROUP", "INDEX", "WORKER", "REASON"},
	row: func(f model.Finding) []string {
		index := ""
		if f.Index != nil {
			index = itoa(*f.Index)
		}
		return []string{string(f.Kind), f.Group, index, f.Worker, f.Reason}
	},
}
