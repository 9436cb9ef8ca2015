package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/backup"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

func backupCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name: "backup", Usage: "copy the cluster's records, as they are at one moment, to a file", ArgsUsage: "FILE",
			Description: "FILE is private to its owner, and is replaced only by a whole backup. Give - for standard output.",
			Action:      takeBackup,
		},
		{
			Name: "restore", Usage: "bring a backup's specs, bookings and progress into an empty cluster", ArgsUsage: "FILE",
			Description: "Stop the old cluster's etcd first. Give - for standard input. A restore that is cut short can be run again.\n" +
				"The leader then grants nothing for the old workers' longest TTL, and no task for its job's grace more.",
			Flags: []cli.Flag{
				&cli.DurationFlag{
					Name: "wait", Usage: "`TIME` for which the old workers may still hold anything: 0s if they have all stopped",
					DefaultText: "their longest TTL, and each job's grace",
				},
				&cli.Int64Flag{Name: "tokens-above", Usage: "a `TOKEN` that the old cluster reached, if its clocks were ahead", DefaultText: "by the clock"},
				&cli.BoolFlag{Name: "skip-newer", Usage: "do without the specs that are in a newer format"},
			},
			Action: restoreBackup,
		},
	}
}

func withBackups(c *cli.Context, use func(context.Context, backup.Cluster) error) error {
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		return use(ctx, backup.Cluster{Client: cluster.Etcd(), Prefix: cluster.Prefix()})
	})
}

func takeBackup(c *cli.Context) error {
	name := c.Args().First()
	if c.NArg() != 1 || name == "" {
		return usage(c)
	}
	return withBackups(c, func(ctx context.Context, cluster backup.Cluster) error {
		taken, err := during("backing up", func(*progress) (backup.Taken, error) { return cluster.TakeFile(ctx, name) })
		if err != nil {
			return fmt.Errorf("back up to %s: %w", name, err)
		}
		noteKeys(taken.Newer, "is in a newer format, and this release will not restore it")
		line := fmt.Sprintf("backed up %s at revision %d", describeContents(taken.Contents), taken.Revision)
		if name == "-" {
			_, err = fmt.Fprintln(os.Stderr, line)
			return err
		}
		return printSummary(c, taken, line)
	})
}

func restoreBackup(c *cli.Context) error {
	options := backup.Options{TokensAbove: model.Token(c.Int64("tokens-above")), SkipNewer: c.Bool("skip-newer")}
	if c.IsSet("wait") {
		options.Wait = new(c.Duration("wait"))
	}
	if c.NArg() != 1 {
		return usage(c)
	} else if wait := c.Duration("wait"); wait < 0 || wait > time.Duration(model.MaxDuration) {
		return command.Usagef("--wait must be from 0s to a year, not %v", wait)
	} else if err := (records.TokenRecord{Last: options.TokensAbove}).Validate(); err != nil {
		return command.Usagef("--tokens-above: %w", err)
	}
	file, err := backup.ReadFile(c.Context, c.Args().First())
	if unread, is := errors.AsType[*os.PathError](err); is && unread.Op == "open" {
		return command.Usage(err)
	} else if err != nil {
		return err
	}
	return withBackups(c, func(ctx context.Context, cluster backup.Cluster) error {
		restored, err := during("restoring", func(*progress) (backup.Restored, error) { return cluster.Restore(ctx, file, options) })
		if err != nil {
			return fmt.Errorf("restore: %w", err)
		}
		noteKeys(restored.Mended, "could not be used, and has been restored as it last could")
		noteKeys(restored.Skipped, "could not be used, and has been left out")
		return printSummary(c, restored, fmt.Sprintf("restored %s as of %s\n%s",
			describeContents(restored.Contents), localTime(file.Taken), restored.Reason))
	})
}

func noteKeys(keys []string, note string) {
	for _, key := range keys[:min(len(keys), maxWaitingShown)] {
		fmt.Fprintln(os.Stderr, "note:", words.Printable(key), note)
	}
	if more := len(keys) - maxWaitingShown; more > 0 {
		fmt.Fprintf(os.Stderr, "note: and %d more; -o json lists them\n", more)
	}
}

func printSummary[T any](c *cli.Context, summary T, text string) error {
	if wantsJSON(c) {
		return printJSON(summary)
	}
	_, err := fmt.Fprintln(os.Stdout, text)
	return err
}

func describeContents(c backup.Contents) string {
	return fmt.Sprintf("%s, %s, %s, %s and %s", words.Count(c.PartitionSets, "partition set"), words.Count(c.Jobs, "job"),
		words.Count(c.Reservations, "reservation"), words.Count(c.Queues, "queue"), words.Count(c.Others, "other spec"))
}
