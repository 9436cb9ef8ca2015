package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func timelineCommand() *cli.Command {
	return &cli.Command{
		Name: "timeline", Usage: "draw booked against free capacity, over time", ArgsUsage: "[QUEUE]",
		Description: "Draws each reservable queue, or those at and beneath QUEUE, to the width of the terminal or of COLUMNS.\n" +
			"A column shows the most that is booked during it. With -o json, the levels are exact.",
		Flags: stretchFlags(), Action: timeline,
	}
}

func stretchFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "from", Usage: "begin the timeline at `TIME`, such as 2027-01-10T22:00:00Z", DefaultText: "now"},
		&cli.StringFlag{Name: "to", Usage: "end the timeline at `TIME`", DefaultText: "the end of the last booking, not counting repeats"},
		&cli.DurationFlag{Name: "for", Usage: "end the timeline after `TIME`, such as 48h", DefaultText: "none", Action: command.Positive("for")},
	}
}

// A stretch is what a timeline is to cover. Its end may be zero, for as long as there is something to see.
type stretch struct{ from, to time.Time }

func readStretch(c *cli.Context, now time.Time) (s stretch, err error) {
	const lastYear = 2200
	if s.from, err = timeFlag(c, "from", now.Truncate(time.Second)); err != nil {
		return s, err
	}
	switch s.to, err = timeFlag(c, "to", time.Time{}); {
	case err != nil:
	case c.IsSet("to") && c.IsSet("for") && command.Typed(c, "to") == command.Typed(c, "for"):
		err = command.Usagef("give --to or --for, not both")
	case s.from.Unix() < 0 || max(s.from.Year(), s.to.Year()) > lastYear:
		err = command.Usagef("a timeline must lie in the years 1970 to %d", lastYear)
	case c.IsSet("for") && !command.Typed(c, "to"):
		s.to = s.from.Add(c.Duration("for"))
	case c.IsSet("to") && !s.to.After(s.from):
		err = command.Usagef("--to must be after the timeline's start, which is %s", localTime(s.from))
	}
	return s, err
}

func timeline(c *cli.Context) error {
	queue := cmp.Or(c.Args().First(), model.RootQueue)
	s, err := readStretch(c, time.Now())
	if c.NArg() > 1 {
		return usage(c)
	} else if err := cmp.Or(err, checkArgument("QUEUE", queue)); err != nil {
		return err
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		calendar, err := cluster.Calendar(ctx)
		if err != nil {
			return err
		} else if err := calendar.Queues.Find(queue); err != nil {
			return err
		}
		return showTimelines(c, calendar, queue, s)
	})
}

func showTimelines(c *cli.Context, calendar admin.Calendar, queue string, s stretch) (err error) {
	timelines := calendar.Timelines(queue, s.from, s.to)
	if wantsJSON(c) {
		return printJSON(timelines)
	} else if len(timelines) == 0 {
		_, err = fmt.Fprintf(os.Stderr, "No queue at or beneath %s is reservable.\n", queue)
	}
	for i := 0; i < len(timelines) && err == nil; i++ {
		if i > 0 {
			fmt.Println()
		}
		_, err = fmt.Print(drawTimeline(&timelines[i], terminalWidth(), time.Local))
	}
	return err
}

func terminalWidth() int {
	const narrowest, usual, widest = 40, 100, 1000
	width, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	if columns, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width <= 0 {
		width = columns
	}
	return min(max(cmp.Or(max(width, 0), usual), narrowest), widest)
}
