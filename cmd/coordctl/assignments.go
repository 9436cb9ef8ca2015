package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func listAssignments(ctx context.Context, c *cli.Context, cluster *admin.Client, name string, selector *admin.Selector) (err error) {
	source, exists := cluster.Assignments(""), true
	if name != "" {
		if source, exists, err = cluster.ResolveAssignments(ctx, name); err != nil {
			return err
		}
	}
	if exists {
		name = "" // it may have none
	}
	if selector != nil {
		source = selector.Assignments(source)
	}
	return list(ctx, c, cluster, source, name, liveReplicas, liveTasks)
}

var plannedReplicas = table[model.Assignment]{
	header: []string{"SET", "PARTITION", "WORKER", "REPLICA", "ROLE"}, identity: 3,
	only: func(a model.Assignment) bool { return a.Task == nil },
	row: func(a model.Assignment) []string {
		return []string{a.Set, a.Partition, a.Worker, itoa(a.Replica), string(a.Role)}
	},
}

var plannedTasks = table[model.Assignment]{
	header: []string{"JOB", "GROUP", "INDEX", "WORKER", "SLOT", "DEVICES"}, identity: 4,
	only: func(a model.Assignment) bool { return a.Task != nil },
	row: func(a model.Assignment) []string {
		var devices []string
		for _, resource := range slices.Sorted(maps.Keys(a.Devices)) {
			devices = append(devices, resource+"="+strings.Join(a.Devices[resource], ","))
		}
		return []string{a.User + "/" + a.Job, a.Group, itoa(a.Index), a.Worker, itoa(a.Slot), strings.Join(devices, " ")}
	},
}

var (
	liveReplicas = live(plannedReplicas, "LOAD", func(a model.Assignment) string {
		if a.Load == 0 {
			return ""
		}
		return strconv.FormatFloat(a.Load, 'g', 6, 64)
	})
	liveTasks = live(plannedTasks, "ATTEMPT", func(a model.Assignment) string { return itoa(a.Attempt) })
)

// live adds what only live assignments have to a table, with one column of its own.
func live(planned table[model.Assignment], heading string, cell func(model.Assignment) string) table[model.Assignment] {
	t := planned
	t.header = slices.Concat(planned.header, []string{"TOKEN", heading, "STATE"})
	t.row = func(a model.Assignment) []string {
		state := string(a.State)
		if a.Stuck {
			state += ", stuck"
		}
		if a.MovingTo != "" {
			state += ", moving to " + a.MovingTo
		}
		if a.Error != "" {
			state += "; failed lately: " + a.Error
		}
		return append(planned.row(a), fmt.Sprint(a.Token), cell(a), state)
	}
	return t
}
