package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func taskIndex(c *cli.Context) (int, error) {
	index, err := strconv.Atoi(c.Args().Get(3))
	if err != nil || index < 0 {
		return 0, command.Usagef("INDEX must be a whole number from 0, not %.32q", c.Args().Get(3))
	}
	return index, nil
}

func explainTask(ctx context.Context, c *cli.Context, cluster *admin.Client, job string) error {
	id, err := cluster.ResolveJob(ctx, job)
	if err != nil {
		return err
	}
	index, _ := taskIndex(c) // it has been checked
	e, err := cluster.ExplainTask(ctx, model.TaskID{GroupID: model.GroupID{JobID: id, Group: c.Args().Get(2)}, Index: index})
	return show(c, e, err, taskSections)
}

func taskSections(e model.TaskExplanation) [][][]string {
	var rows summary
	rows.add("Task:", model.TaskID{GroupID: e.GroupID, Index: e.Index}.String())
	switch p := e.Placement; {
	case p != nil:
		a := p.Assignment
		rows.add("State:", fmt.Sprintf("%s on %s, in slot %d", a.State, a.Worker, a.Slot))
		rows.add("Attempt:", fmt.Sprintf("%d, since %s", a.Attempt, localTime(p.Since)))
		rows.add("Why there:", strings.Join(p.Why, "; "))
	case e.Succeeded:
		rows.add("State:", "succeeded")
	default:
		rows.add("State:", "not running")
	}
	if s := e.Setback; s != nil {
		ended := "was stopped or lost"
		if s.Failures > 0 {
			ended = "ended; the last failure was: " + s.Error
		}
		rows.add("Before:", fmt.Sprintf("attempt %d, on %s, %s", s.Attempt, s.Worker, ended))
	}
	rows.addWaits(e.Findings)
	return [][][]string{rows, censusSection("ONE MORE TASK OF "+e.Group, *cmp.Or(e.Census, &model.Census{}))}
}
