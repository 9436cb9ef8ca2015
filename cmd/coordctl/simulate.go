package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/input"
	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/model/swf"
	"github.com/coordinator/coordinator/scheduling/replay"
	"github.com/coordinator/coordinator/scheduling/replay/replayview"
)

const (
	simulateName       = "simulate"
	minSpeed, maxSpeed = 0.01, 1_000_000.0
	maxSlack           = 1000
)

func simulateCommand() *cli.Command {
	return &cli.Command{
		Name: simulateName, Usage: "replay a log of jobs on the cluster and queues in files, and say how the jobs fare", ArgsUsage: "LOG -f FILE…",
		Description: "LOG is in the Standard Workload Format, plain or gzipped, or - for standard input. It runs through the leader's own planner\n" +
			"in virtual time, and needs no etcd. The log's user 7 is u7, its group 7 is g7, and its queue 7 is q7. Unless a flag says\n" +
			"otherwise, a job goes to the deepest queue whose users list its user, or else to root.default.",
		Flags: []cli.Flag{
			fileFlag(),
			&cli.Float64Flag{Name: "speed", Value: 1, Usage: "let jobs arrive `N` times as fast; they run for as long as ever"},
			&cli.StringFlag{Name: "html", Usage: "also write a page of charts to `FILE`"},
			&cli.StringFlag{Name: "queue-by", Usage: "give each value of the log's `FIELD` (user, group or queue) a queue of its own, such as root.u7"},
			&cli.StringSliceFlag{Name: "send", Usage: "send the jobs of a user, group or queue of the log to a queue: `g7=root.physics`"},
			&cli.StringSliceFlag{Name: "rename", Usage: "give a user of the log the name that the manifests use: `u7=ana`"},
			&cli.Float64Flag{Name: "reserve", Usage: "have a `SHARE` of the jobs, from 0 to 1, each ask for a reservation as it arrives", DefaultText: "none"},
			&cli.Float64Flag{Name: "slack", Value: replay.DefaultSlack, Usage: "with --reserve, put a job's deadline `N` times its booked time after its arrival"},
			&cli.StringFlag{Name: "prefer", Value: string(model.Late), Usage: "with --reserve, book toward this `END` of the window: late or early"},
			&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "with --reserve, pick the jobs by this `NUMBER`"},
		},
		Action: simulate,
	}
}

// isLog keeps -f from taking the LOG that follows its files.
func isLog(arguments []string, word string) bool {
	return slices.Equal(arguments, []string{simulateName}) && !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(word)))
}

func simulate(c *cli.Context) error {
	w, err := readWorkload(c)
	if err != nil {
		return err
	}
	history, err := during("replaying", func(p *progress) (*replay.History, error) {
		return replay.Run(c.Context, w, func(now replay.Progress) {
			p.set(fmt.Sprintf("%d%% at %v: %d of %d jobs ended, %d running, %d waiting",
				100*now.Ended/now.Jobs, replay.Seconds(now.At.Seconds()), now.Ended, now.Jobs, now.Running, now.Waiting))
		})
	})
	if errors.Is(err, replay.ErrNoRoom) {
		return command.Usage(err)
	} else if err != nil {
		return err
	}
	report := history.Report()
	if wantsJSON(c) {
		err = printJSON(report)
	} else {
		err = printSections(replayview.Summary(report), replayview.Table("QUEUE", report.Queues), replayview.Table("USER", report.Users))
	}
	switch {
	case err != nil:
		return err
	case report.Jobs == 0:
		return errors.New("no job of the log could run")
	case c.IsSet("html"):
		return writePage(c, history, report)
	}
	return nil
}

func readWorkload(c *cli.Context) (w replay.Workload, err error) {
	options, err := replayOptions(c)
	if err != nil {
		return w, command.Usage(err)
	}
	m, err := readManifests(c)
	if err != nil {
		return w, err
	}
	if err := m.Only("the jobs come from the log", manifest.Worker, manifest.PartitionSet, manifest.Pool, manifest.Queue, manifest.User); err != nil {
		return w, command.Usage(err)
	}
	records, err := input.Interruptible(c.Context, func() ([]swf.Record, error) { return readLog(c.Args().First()) })
	if err == nil {
		w, err = replay.FromLog(records, admin.ProposalOf(m), options)
	}
	return w, command.Usage(err)
}

func replayOptions(c *cli.Context) (o replay.Options, err error) {
	o.Speed, o.By = c.Float64("speed"), replay.Field(c.String("queue-by"))
	var fields []string
	for _, f := range replay.Fields {
		fields = append(fields, string(f))
	}
	switch log, files := c.Args().First(), c.StringSlice("file"); {
	case c.NArg() != 1 || len(files) == 0:
		return o, usage(c)
	case log == "-" && slices.Contains(files, "-"):
		return o, errors.New("standard input cannot be both the log and a manifest")
	case !(o.Speed >= minSpeed && o.Speed <= maxSpeed):
		return o, fmt.Errorf("--speed must be from %v to %.0f, not %v", minSpeed, maxSpeed, o.Speed)
	case c.IsSet("queue-by") && !slices.Contains(fields, string(o.By)):
		return o, fmt.Errorf("--queue-by: %w", suggest.Unknown("field", string(o.By), fields))
	case c.IsSet("html"):
		if err := checkPagePath(c.String("html"), append(files, log)); err != nil {
			return o, fmt.Errorf("--html: %w", err)
		}
	}
	if o.Reserve, err = reserveOptions(c); err != nil {
		return o, err
	}
	if o.Send, err = byTag(c, "send", "g7=root.physics"); err == nil {
		o.Names, err = byTag(c, "rename", "u7=ana")
	}
	return o, err
}

func reserveOptions(c *cli.Context) (*replay.Reserve, error) {
	r := &replay.Reserve{Share: replay.Fraction(c.Float64("reserve")), Slack: c.Float64("slack"), Prefer: model.Leaning(c.String("prefer")), Seed: c.Uint64("seed")}
	switch leanings := []string{string(model.Late), string(model.Early)}; {
	case !c.IsSet("reserve") && command.Typed(c, "slack", "prefer", "seed"):
		return nil, errors.New("--slack, --prefer and --seed have no meaning without --reserve")
	case !c.IsSet("reserve"):
		return nil, nil
	case !(r.Share >= 0 && r.Share <= 1):
		return nil, fmt.Errorf("--reserve must be a share from 0 to 1, such as 0.25, not %v", float64(r.Share))
	case !(r.Slack >= 1 && r.Slack <= maxSlack):
		return nil, fmt.Errorf("--slack must be from 1 to %d, not %v", maxSlack, r.Slack)
	case !slices.Contains(leanings, string(r.Prefer)):
		return nil, fmt.Errorf("--prefer: %w", suggest.Unknown("end", string(r.Prefer), leanings))
	}
	return r, nil
}

func byTag(c *cli.Context, flag, example string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range command.List(c, flag) {
		tag, value, _ := strings.Cut(pair, "=")
		if value == "" {
			return nil, fmt.Errorf("--%s: %.64q is not a pair such as %s", flag, pair, example)
		} else if values[tag] != "" {
			return nil, fmt.Errorf("--%s: %.64q is given twice", flag, tag)
		}
		values[tag] = value
	}
	return values, nil
}

func readLog(name string) ([]swf.Record, error) {
	file, name, err := input.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return swf.Read(name, file)
}

// checkPagePath finds before the replay what would make it a waste, or worse.
func checkPagePath(path string, inputs []string) error {
	page, err := os.Stat(path)
	switch {
	case path == "" || path == "-" || err == nil && page.IsDir():
		return fmt.Errorf("%q is not a name for a file", path)
	case err != nil:
		_, err = os.Stat(filepath.Dir(path))
		return err
	}
	for _, name := range inputs {
		if file, err := os.Stat(name); err == nil && os.SameFile(file, page) {
			return fmt.Errorf("%s is an input, and would be overwritten", path)
		}
	}
	return nil
}

func writePage(c *cli.Context, history *replay.History, report replay.Report) error {
	var page bytes.Buffer
	var files []string
	for _, name := range c.StringSlice("file") {
		files = append(files, filepath.Base(name))
	}
	about := replayview.About{Log: filepath.Base(c.Args().First()), Manifests: files, Speed: c.Float64("speed")}
	if err := replayview.Page(&page, about, history, report); err != nil {
		return fmt.Errorf("draw the page: %w", err)
	}
	return os.WriteFile(c.String("html"), page.Bytes(), 0o666) //nolint:gosec // as the user's umask says
}
