package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func eventsCommand() *cli.Command {
	return &cli.Command{
		Name: "events", Usage: "list or follow the leaders' decisions, with their causes", ArgsUsage: "[KIND [NAME]] | partition SET PARTITION",
		Description: "The history has the last few thousand events, oldest first, and outlasts a failover. A burst is one event,\n" +
			"which names only some of its objects. KIND and NAME pick the events that name one, even if it has gone.\n" +
			"KIND is worker, partitionset, partition, job, queue, user, pool, reservation, coordinator, cluster or record.",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "watch", Aliases: []string{"w", "follow"}, Usage: "go on printing new events; with -o json, one on each line"},
			&cli.StringFlag{Name: "since", Usage: "leave out events before `TIME`, or older than a duration such as 10m"},
			&cli.Int64Flag{Name: "after", Usage: "go on from the event with `NUMBER`, and say if any have been missed"},
			&cli.IntFlag{Name: "last", Usage: "start with only the newest `COUNT` events", DefaultText: "all"},
		},
		Action: listEvents,
	}
}

var objectKinds = map[kind]model.ObjectKind{
	workers: model.KindWorker, partitionSets: model.KindSet, jobs: model.KindJob, queues: model.KindQueue,
	users: model.KindUser, pools: model.KindPool, reservations: model.KindReservation,
}

// onlyInEvents are the kinds that no other command takes.
var onlyInEvents = []model.ObjectKind{model.KindCluster, model.KindCoordinator, model.KindRecord}

// eventObject reads the arguments.
func eventObject(c *cli.Context) (model.Ref, error) {
	switch noun := model.ObjectKind(singular(c.Args().First())); {
	case noun == model.KindPartition && c.NArg() > 1:
		id, err := partitionArgument(c)
		return id.Ref(), err
	case (noun == model.KindPartition || slices.Contains(onlyInEvents, noun)) && c.NArg() <= 2:
		return noun.Named(c.Args().Get(1)), nil
	}
	k, name, err := target(c, 0, 1, 2)
	if err == nil && k == assignments {
		err = command.Usagef("assignments have no events of their own; ask for their partitionset, job or worker")
	}
	return objectKinds[k].Named(name), err
}

func listEvents(c *cli.Context) error {
	filter, err := eventFilter(c)
	if err != nil {
		return err
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		if filter.Object.Name, err = fullName(ctx, cluster, filter.Object); err != nil {
			return err
		} else if c.Bool("watch") {
			return followEvents(c, cluster, filter)
		}
		switch events, err := cluster.Events(ctx, filter); {
		case err != nil:
			return err
		case wantsJSON(c):
			return printJSON(events)
		case len(events) == 0 && filter.Object.Name != "" && filter.Object.Kind == model.KindPartition:
			_, err = fmt.Fprintln(os.Stderr, "None names it. An event names only a few of the partitions that move; 'coordctl explain partition' knows each one's last move.")
			return err
		case len(events) == 0 && filter.Object.Name != "":
			_, err = fmt.Fprintf(os.Stderr, "None names it. It may be in a summary of many; see 'coordctl events %s'.\n", c.Args().First())
			return err
		case len(events) == 0:
			_, err = fmt.Fprintln(os.Stderr, "None found.")
			return err
		default:
			return printRows(eventTable.section(events))
		}
	})
}

func eventFilter(c *cli.Context) (admin.EventFilter, error) {
	object, err := eventObject(c)
	filter := admin.EventFilter{Object: object, After: c.Int64("after"), Last: c.Int("last")}
	switch {
	case err != nil:
	case filter.After < 0:
		err = command.Usagef("--after must not be negative")
	case c.IsSet("last") && filter.Last <= 0:
		err = command.Usagef("--last must be above zero")
	case c.IsSet("since"):
		filter.Since, err = parseSince(c.String("since"))
	}
	return filter, err
}

func parseSince(typed string) (time.Time, error) {
	if ago, err := time.ParseDuration(typed); err == nil && ago >= 0 {
		return time.Now().Add(-ago), nil
	} else if t, err := manifest.ParseTime(typed); err == nil {
		return t, nil
	}
	return time.Time{}, command.Usagef("--since: %q is neither a duration such as 10m nor a time such as 2027-01-10T22:00:00Z", typed)
}

// fullName adds the user to the name of a job or a reservation. One that has gone is taken to be the caller's.
func fullName(ctx context.Context, cluster *admin.Client, object model.Ref) (name string, err error) {
	var id fmt.Stringer
	switch {
	case object.Name != "" && object.Kind == model.KindJob:
		id, err = cluster.ResolveJob(ctx, object.Name)
	case object.Name != "" && object.Kind == model.KindReservation:
		id, err = cluster.ResolveReservation(ctx, object.Name)
	default:
		return object.Name, nil
	}
	if errors.Is(err, admin.ErrNotFound) {
		err = nil
	}
	return id.String(), err
}

func followEvents(c *cli.Context, cluster *admin.Client, filter admin.EventFilter) error {
	// These are wide enough that later rows seldom push the columns along.
	lines, rows := changes[model.Event]{widths: []int{0, len(localTime(time.Now())), len(model.ActionReplicasRestarted)}}, [][]string{slices.Clone(eventTable.header)}
	err := cluster.FollowEvents(c.Context, filter, command.Logger(c), func(events []model.Event) (err error) {
		if !wantsJSON(c) {
			err, rows = lines.print(eventTable.header, append(rows, eventTable.rows(events)...)), nil
			return err
		}
		for i := 0; i < len(events) && err == nil; i++ {
			err = printJSON(events[i])
		}
		return err
	})
	if c.Err() == nil {
		return err
	}
	return nil // it was interrupted
}

var eventTable = table[model.Event]{
	header: []string{"EVENT", "TIME", "ACTION", "MESSAGE"},
	row: func(e model.Event) []string {
		return []string{fmt.Sprint(e.Sequence), localTime(e.Time), string(e.Action), e.Message}
	},
}
