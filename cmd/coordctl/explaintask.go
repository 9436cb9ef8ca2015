package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

var taskPath = regexp.MustCompile(`^(.+)/([^/]+)/([^/]+)$`)

// taskArguments reads those after the kind: JOB GROUP INDEX, or JOB/GROUP/INDEX as answers print it.
func taskArguments(c *cli.Context) (job, group string, index int, err error) {
	names := c.Args().Tail()
	if parts := taskPath.FindStringSubmatch(c.Args().Get(1)); len(names) == 1 && parts != nil {
		names = parts[1:]
	}
	if len(names) != 3 {
		return "", "", 0, usage(c)
	}
	if index, err = strconv.Atoi(names[2]); err != nil || index < 0 {
		err = command.Usagef("INDEX must be a whole number from 0, not %.32q", names[2])
	}
	return names[0], names[1], index, cmp.Or(checkArgument("JOB", names[0]), checkArgument("GROUP", names[1]), err)
}

func taskExplainer(group string, index int) explainer {
	return func(ctx context.Context, c *cli.Context, cluster *admin.Client, job string) error {
		id, err := cluster.ResolveJob(ctx, job)
		if err != nil {
			return err
		}
		e, err := cluster.ExplainTask(ctx, model.TaskID{GroupID: model.GroupID{JobID: id, Group: group}, Index: index})
		return show(c, e, err, taskSections)
	}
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
