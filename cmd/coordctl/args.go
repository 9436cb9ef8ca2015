package main

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// flagsFirst puts a command line in the one order that urfave/cli reads: the command, all flags, the arguments.
func flagsFirst(app *cli.App, line []string) []string {
	var flags, arguments, verbatim []string
	var unknown string // a flag that came before any argument
	for i := 1; i < len(line); i++ {
		switch word := line[i]; {
		case word == "--":
			verbatim, i = line[i+1:], len(line)
		case word == "-" || !strings.HasPrefix(word, "-"):
			if len(arguments) == 1 && arguments[0] == workerName {
				verbatim, i = line[i:], len(line) // the command's flags are not ours
			} else {
				arguments = append(arguments, word)
			}
		case word == "-ojson" || word == "-oyaml":
			flags = append(flags, "-o="+word[len("-o"):])
		case !takesValue(app, word):
			if flags = append(flags, word); len(arguments) == 0 && findFlag(app, word) == nil && !strings.Contains(word, "=") {
				unknown = word
			}
		case i+1 == len(line):
			return slices.Concat(line[:1], arguments[:min(1, len(arguments))], flags, line[i:]) // reported as lacking its value
		default:
			flags = append(flags, word, line[i+1])
			// -f takes all the files that follow, as a shell's wildcard gives them.
			for i++; isFileFlag(word) && i+1 < len(line) && len(arguments) > 0 && isFileName(line[i+1]) && !isLog(arguments, line[i+1]); i++ {
				flags = append(flags, word, line[i+1])
			}
		}
	}
	if len(arguments) == 0 || app.Command(arguments[0]) == nil {
		if unknown != "" {
			return []string{line[0], unknown} // what seems to be the command may be its value, and a password
		}
		return slices.Concat(line[:1], arguments, flags)
	}
	return slices.Concat(line[:1], arguments[:1], flags, []string{"--"}, arguments[1:], verbatim)
}

func isFileFlag(word string) bool {
	return slices.Contains([]string{"f", "file"}, strings.TrimLeft(word, "-"))
}

func isFileName(word string) bool { return word == "-" || !strings.HasPrefix(word, "-") }

func takesValue(app *cli.App, word string) bool {
	flag := findFlag(app, word)
	_, isSwitch := flag.(*cli.BoolFlag)
	return flag != nil && !isSwitch
}

func findFlag(app *cli.App, word string) cli.Flag {
	for _, c := range app.Commands {
		for _, flag := range c.Flags {
			if slices.Contains(flag.Names(), strings.TrimLeft(word, "-")) {
				return flag
			}
		}
	}
	return nil
}

// A kind is a KIND argument.
type kind string

const (
	workers       kind = "workers"
	partitionSets kind = "partitionsets"
	jobs          kind = "jobs"
	queues        kind = "queues"
	users         kind = "users"
	pools         kind = "pools"
	reservations  kind = "reservations"
	assignments   kind = "assignments"
)

func parseKind(typed string) (kind, error) {
	known := []string{string(workers), string(partitionSets), string(jobs), string(queues), string(users), string(pools), string(reservations), string(assignments)}
	plural := singular(typed) + "s"
	if plural == "sets" { // as tables, reasons and the dashboard call them
		return partitionSets, nil
	} else if !slices.Contains(known, plural) {
		return "", command.Usage(suggest.Unknown("kind", typed, known))
	}
	return kind(plural), nil
}

func singular(typed string) string { return strings.TrimSuffix(strings.ToLower(typed), "s") }

// partitionArgument reads the arguments after the kind: SET PARTITION, or SET/PARTITION as answers print it.
func partitionArgument(c *cli.Context) (model.PartitionID, error) {
	names := c.Args().Tail()
	if len(names) == 1 {
		names = strings.SplitN(names[0], "/", 2)
	}
	if len(names) != 2 {
		return model.PartitionID{}, usage(c)
	}
	return model.PartitionID{Set: names[0], Partition: names[1]}, cmp.Or(checkArgument("SET", names[0]), checkArgument("PARTITION", names[1]))
}

// timeFlag reads one, if it is set.
func timeFlag(c *cli.Context, name string, otherwise time.Time) (time.Time, error) {
	if !c.IsSet(name) {
		return otherwise, nil
	}
	t, err := manifest.ParseTime(c.String(name))
	if err != nil {
		return t, command.Usagef("--%s: %w", name, err)
	}
	return t, nil
}

func selectorFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "selector", Aliases: []string{"l"}, Usage: usage + " `LABELS`, such as 'zone=a,rack in (r1,r2),!spot'"}
}

// readSelector is nil if there is none.
func readSelector(c *cli.Context) (*admin.Selector, error) {
	if !c.IsSet("selector") {
		return nil, nil
	}
	selector, err := admin.ParseSelector(c.String("selector"))
	if err != nil {
		return nil, command.Usagef("--selector: %w", err)
	}
	return &selector, nil
}

func usage(c *cli.Context) error {
	return command.Usagef("usage: %s", strings.TrimSpace(c.Command.HelpName+" "+c.Command.ArgsUsage))
}

// target reads the arguments KIND and NAME, of which there may be as many as one of the counts.
func target(c *cli.Context, counts ...int) (k kind, name string, err error) {
	if !slices.Contains(counts, c.NArg()) {
		return "", "", usage(c)
	}
	if c.NArg() > 0 {
		k, err = parseKind(c.Args().First())
	}
	switch name = c.Args().Get(1); {
	case c.NArg() < 2 || err != nil:
	case k == jobs || k == assignments:
		err = checkArgument("JOB", name)
	case k == reservations:
		err = checkArgument("RESERVATION", name)
	case k == queues:
		err = checkArgument("QUEUE", name)
	case k == users && name == model.AnyUser:
	default:
		err = checkArgument("NAME", name)
	}
	return k, name, err
}

// One of these may begin the usage of a command that is only for that kind.
const (
	optionalJob   = "[job]"
	optionalQueue = "[queue]"
)

var optionalKinds = map[string]kind{optionalJob: jobs, optionalQueue: queues}

// checkedArguments checks that the arguments are one for each word of the command's usage.
func checkedArguments(c *cli.Context) ([]string, error) {
	words, args := strings.Fields(c.Command.ArgsUsage), c.Args().Slice()
	if len(words) > 0 && optionalKinds[words[0]] != "" {
		if len(args) == len(words) {
			if k, _ := parseKind(args[0]); k == optionalKinds[words[0]] {
				args = args[1:]
			}
		}
		words = words[1:]
	}
	if len(args) != len(words) {
		return nil, usage(c)
	}
	for i, word := range words {
		if err := checkArgument(word, args[i]); err != nil {
			return nil, err
		}
	}
	return args, nil
}

func checkArgument(word, typed string) (err error) {
	switch word {
	case "PARTITION":
		err = model.ValidatePartitionName(typed)
	case "JOB", "RESERVATION":
		_, err = admin.ParseJob(typed)
	case "QUEUE":
		err = model.ValidateQueueName(typed)
	case "COUNT":
		_, err = parseCount(typed)
	default:
		err = model.ValidateName(typed)
	}
	if err != nil {
		return command.Usagef("%s %w", word, err)
	}
	return nil
}
