package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func getCommand() *cli.Command {
	return &cli.Command{
		Name: "get", Usage: "list workers, partitionsets or assignments", ArgsUsage: "KIND [NAME]",
		Description: "For assignments, NAME is a set's.",
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "watch", Usage: "go on printing changes; with -o json, the whole list each time"}},
		Action:      get,
	}
}

func get(c *cli.Context) error {
	kind, name, err := target(c, 1, 2)
	if err != nil {
		return err
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		switch kind {
		case workers:
			return list(ctx, c, cluster.Workers(name), workerTable, name)
		case partitionSets:
			return list(ctx, c, cluster.PartitionSets(name), setTable, name)
		default:
			return listAssignments(ctx, c, cluster, name)
		}
	})
}

func listAssignments(ctx context.Context, c *cli.Context, cluster *admin.Client, set string) error {
	mustFind := set
	if set != "" {
		// A set may exist and have none.
		if sets, err := cluster.PartitionSets(set).Get(ctx); err == nil && len(sets) > 0 {
			mustFind = ""
		}
	}
	return list(ctx, c, cluster.Assignments(set), assignmentTable, mustFind)
}

// list prints a list, or watches it. If it is for a name, it must not be empty.
func list[T any](ctx context.Context, c *cli.Context, source admin.List[T], t table[T], name string) error {
	items, err := source.Get(ctx)
	switch {
	case err != nil:
		return err
	case c.Bool("watch"):
		return watch(c, source, t)
	case len(items) == 0 && name != "":
		return fmt.Errorf("%s %q: %w", c.Args().First(), name, admin.ErrNotFound)
	case wantsJSON(c):
		return printJSON(items)
	case len(items) == 0:
		_, err = fmt.Fprintln(os.Stderr, "None found.")
		return err
	default:
		return t.print(items)
	}
}

var workerTable = table[admin.Worker]{
	header: []string{"NAME", "STATE", "REPLICAS", "PRIMARIES", "LABELS", "CAPACITY"}, identity: 1,
	row: func(w admin.Worker) []string {
		state := "live"
		if w.Leaving {
			state = "leaving"
		}
		return []string{w.Name, state, itoa(w.Replicas), itoa(w.Primaries), pairs(w.Labels), pairs(w.Capacity)}
	},
}

var setTable = table[admin.PartitionSet]{
	header: []string{"NAME", "PARTITIONS", "REPLICAS", "READY", "MOVING", "UNPLACED", "STATUS"}, identity: 1,
	row: func(s admin.PartitionSet) []string {
		status := cmp.Or(s.Status, &model.SetStatus{Reason: "waiting for a coordinator"})
		return []string{
			s.Name, itoa(s.Partitions.Len()), itoa(s.Replicas), fmt.Sprintf("%d/%d", status.Ready, s.TotalReplicas()),
			itoa(status.Moving), itoa(status.Unplaced), cmp.Or(s.Error, status.Reason, "settled"),
		}
	},
}

var plannedTable = table[model.Assignment]{
	header: []string{"SET", "PARTITION", "WORKER", "REPLICA", "ROLE"}, identity: 3,
	row: func(a model.Assignment) []string {
		return []string{a.Set, a.Partition, a.Worker, itoa(a.Replica), string(a.Role)}
	},
}

var assignmentTable = table[model.Assignment]{
	header: slices.Concat(plannedTable.header, []string{"TOKEN", "STATE"}), identity: plannedTable.identity,
	row: func(a model.Assignment) []string {
		state := string(a.State)
		if a.MovingTo != "" {
			state += ", moving to " + a.MovingTo
		}
		if a.Error != "" {
			state += "; failed lately: " + a.Error
		}
		return append(plannedTable.row(a), strconv.FormatInt(int64(a.Token), 10), state)
	},
}
