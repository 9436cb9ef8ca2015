package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func getCommand() *cli.Command {
	return &cli.Command{
		Name: "get", Usage: "list workers, partitionsets, jobs, queues, users, pools, reservations or assignments", ArgsUsage: "KIND [NAME]",
		Description: "For assignments, NAME is a set's or a job's. A queue is listed with all beneath it.\n" +
			"-o yaml prints a manifest that apply takes back unchanged, or for workers and assignments one that plan takes.",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "watch", Aliases: []string{"w"}, Usage: "go on printing changes; with -o json, the whole list each time"},
			&cli.StringFlag{Name: "queue", Usage: "list only the jobs in `QUEUE`, or beneath it"},
			selectorFlag("list only the workers, or the assignments on those, whose labels match"),
		},
		Action: get,
	}
}

func get(c *cli.Context) error {
	kind, name, err := target(c, 1, 2)
	if err != nil {
		return err
	}
	if applies := kind == jobs && name == ""; !applies && command.Typed(c, "queue") {
		return command.Usagef("--queue is only for 'coordctl get jobs', with no NAME")
	} else if applies && c.IsSet("queue") {
		if err := checkArgument("QUEUE", c.String("queue")); err != nil {
			return err
		}
	}
	var selector *admin.Selector
	if kind == workers || kind == assignments {
		if selector, err = readSelector(c); err != nil {
			return err
		}
	} else if command.Typed(c, "selector") {
		return command.Usagef("%s have no labels; --selector is for workers, and the assignments on them", kind)
	}
	if wantsYAML(c) && command.Typed(c, "output") && c.Bool("watch") {
		return command.Usagef("--watch prints a table or JSON, and not a manifest")
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		switch kind {
		case workers:
			if selector != nil {
				return list(ctx, c, cluster, cluster.Workers(name).Where(selector.Matches), name, workerTable)
			}
			return list(ctx, c, cluster, cluster.Roster(name), name, workerTable)
		case partitionSets:
			return list(ctx, c, cluster, cluster.PartitionSets(name), name, setTable)
		case jobs:
			return listJobs(ctx, c, cluster, name)
		case reservations:
			return listReservations(ctx, c, cluster, name)
		case queues:
			return listQueues(ctx, c, cluster, name)
		case users:
			return list(ctx, c, cluster, cluster.Users(name), name, userTable)
		case pools:
			return list(ctx, c, cluster, cluster.Pools(name), name, poolTable)
		default:
			return listAssignments(ctx, c, cluster, name, selector)
		}
	})
}

// yetToCome reports whether an object that was not found is to be watched for.
func yetToCome(c *cli.Context, err error) bool {
	return errors.Is(err, admin.ErrNotFound) && c.Bool("watch")
}

// list prints a list, or watches it. If it is for a name, it must not be empty.
func list[T admin.Listed](ctx context.Context, c *cli.Context, cluster *admin.Client, source admin.List[T], name string, tables ...table[T]) error {
	items, err := during("reading", func(*progress) ([]T, error) { return source.Get(ctx) })
	switch {
	case err != nil:
		return err
	case c.Bool("watch"):
		return watch(c, source, tables)
	case len(items) == 0 && name != "":
		return fmt.Errorf("%s %q: %w", singular(c.Args().First()), name, admin.ErrNotFound)
	case wantsJSON(c):
		return printJSON(items)
	case wantsYAML(c):
		out := bufio.NewWriter(os.Stdout)
		return cmp.Or(admin.Export(ctx, out, cluster, items), out.Flush())
	case len(items) == 0:
		_, err = fmt.Fprintln(os.Stderr, "None found.")
		return err
	default:
		sections := make([][][]string, len(tables))
		for i, t := range tables {
			sections[i] = t.section(items)
		}
		return printSections(sections...)
	}
}

var workerTable = table[admin.Worker]{
	header:   []string{"NAME", "STATE", "REPLICAS", "PRIMARIES", "TASKS", "SLOTS", "POOL", "WEIGHT", "ADDRESS", "LABELS", "CAPACITY", "USED"},
	identity: 1,
	row: func(w admin.Worker) []string {
		if w.Gone {
			return []string{0: w.Name, 1: workerState(w), 11: ""}
		}
		return []string{
			w.Name, workerState(w), outOf(w.Replicas, w.MaxReplicas), itoa(w.Primaries), itoa(w.Tasks), outOf(w.SlotsUsed, w.Slots),
			w.PoolName(), fmt.Sprint(cmp.Or(w.Weight, 1)), w.Address, pairs(w.Labels), pairs(w.Capacity), pairs(w.Used),
		}
	},
}

func outOf(used int, limit *int) string {
	if limit == nil {
		return itoa(used)
	}
	return itoa(used) + "/" + itoa(*limit)
}

func workerState(w admin.Worker) string {
	var states []string
	switch {
	case w.Awaited:
		states = append(states, "gone", "awaited")
	case w.Gone:
		states = append(states, "gone")
	case w.Restarting:
		states = append(states, "restarting")
	case w.Leaving:
		states = append(states, "leaving")
	}
	if w.Cordoned {
		states = append(states, "cordoned")
	}
	if w.Draining {
		states = append(states, "draining")
	}
	return cmp.Or(strings.Join(states, ","), "live")
}

var setTable = table[admin.PartitionSet]{
	header: []string{"NAME", "PARTITIONS", "REPLICAS", "READY", "MOVING", "UNPLACED", "STATUS"}, identity: 1,
	row: func(s admin.PartitionSet) []string {
		status := cmp.Or(s.Status, &model.SetStatus{Partitions: s.Partitions.Len(), Replicas: s.TotalReplicas(), Reason: "waiting for a coordinator"})
		return []string{
			s.Name, itoa(status.Partitions), itoa(s.Replicas), fmt.Sprintf("%d/%d", status.Ready, status.Replicas),
			itoa(status.Moving), itoa(status.Unplaced), cmp.Or(s.Error, status.Reason, "settled"),
		}
	},
}

var poolTable = table[admin.Pool]{
	header: []string{"NAME", "WORKERS", "CAPACITY", "LENDS"}, identity: 1,
	row: func(p admin.Pool) []string {
		return []string{p.Name, itoa(p.Workers), pairs(p.Capacity), cmp.Or(p.Error, yesOrNo(p.Lend))}
	},
}
