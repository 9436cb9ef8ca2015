package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func explainJob(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	id, err := findJob(ctx, c, cluster, name)
	if err != nil {
		return err
	}
	e, err := cluster.ExplainJob(ctx, id)
	if err != nil {
		return err
	} else if wantsJSON(c) {
		return printJSON(e)
	}
	groups := groupTable.section(e.Status.Groups)
	if len(e.Status.Groups) == model.MaxGroupsInStatus {
		groups = append(groups, []string{fmt.Sprintf("(at most %d groups are shown)", model.MaxGroupsInStatus)})
	}
	return printSections(
		jobSummary(id, e.Status), groups, localityTable.section(e.Status.Groups), withMore(taskFindingTable.section(e.Findings), e.More))
}

func jobSummary(id model.JobID, s model.JobStatus) [][]string {
	rows := [][]string{{"Job:", id.String()}, {"State:", string(s.State)}}
	addIf := func(shown bool, label, text string) {
		if shown {
			rows = append(rows, []string{label, text})
		}
	}
	addIf(s.State == model.JobStopping, "Outcome:", string(s.Outcome))
	rows = append(rows, []string{"Tasks:", admin.DescribeTasks(s.TaskCounts)}, []string{"Attempts:", itoa(s.Attempts)})
	addIf(!s.Started.IsZero(), "Started:", s.Started.Local().Format(time.RFC3339))
	addIf(!s.Ended.IsZero(), "Ended:", s.Ended.Local().Format(time.RFC3339))
	addIf(!s.State.Ended(), "Settled:", yesOrNo(s.Settled))
	addIf(s.Reason != "", "Reason:", withCause(s.Cause, s.Reason))
	addIf(s.Search != nil, "Last search:", describeSearch(s.Search))
	return rows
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
