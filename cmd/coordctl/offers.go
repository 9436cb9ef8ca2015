package main

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/internal/words"
)

// offers are what may stand at the end of a command line.
type offers struct {
	words []offer
	files bool
}

type offer struct{ word, meaning string }

func (o *offers) add(words ...string) {
	for _, word := range words {
		o.words = append(o.words, offer{word: word})
	}
}

// A draft is a command line that is being typed, but for its last word.
type draft struct {
	app       *cli.App
	command   *cli.Command
	arguments []string
	// connection has the flags that say which cluster it is for.
	connection []string
	// unfinished is a flag that still lacks its value.
	unfinished cli.Flag
	// verbatim is set after --.
	verbatim bool
}

func readDraft(words []string) (d draft) {
	d.app = newApp()
	for _, word := range words {
		switch name, _, hasValue := strings.Cut(word, "="); {
		case d.unfinished != nil:
			d.take(d.unfinished, "--"+d.unfinished.Names()[0]+"="+word)
			d.unfinished = nil
		case word == "--" && !d.verbatim:
			d.verbatim = true
		case strings.HasPrefix(word, "-") && word != "-" && !d.verbatim:
			if flag := d.flag(name); !hasValue && flag != nil && takesValue(d.app, name) {
				d.unfinished = flag
			} else {
				d.take(flag, word)
			}
		case d.command == nil && len(d.arguments) == 0 && d.app.Command(word) != nil:
			d.command = d.app.Command(word)
		default:
			d.arguments = append(d.arguments, word)
		}
	}
	return d
}

func (d *draft) take(flag cli.Flag, typed string) {
	if of, is := flag.(cli.CategorizableFlag); is && of.GetCategory() == "Connection:" {
		d.connection = append(d.connection, typed)
	}
}

func (d *draft) flags() []cli.Flag {
	if d.command == nil {
		return d.app.Flags
	}
	return d.command.Flags
}

func (d *draft) flag(typed string) cli.Flag {
	for _, flag := range d.flags() {
		if slices.Contains(flag.Names(), strings.TrimLeft(typed, "-")) {
			return flag
		}
	}
	return nil
}

const completionTimeout = time.Second

// complete is given the words after the program's name, of which the last is unfinished.
func complete(ctx context.Context, tokens []string) (found offers) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	d, last := readDraft(tokens[:len(tokens)-1]), tokens[len(tokens)-1]
	switch name, value, hasValue := strings.Cut(last, "="); {
	case d.unfinished != nil:
		found = d.values(ctx, d.unfinished, "", last)
	case strings.HasPrefix(last, "-") && !d.verbatim && hasValue && d.flag(name) != nil:
		found = d.values(ctx, d.flag(name), name+"=", value)
	case strings.HasPrefix(last, "-") && !d.verbatim:
		for _, flag := range append(d.flags(), cli.HelpFlag) {
			found.words = append(found.words, offer{"--" + flag.Names()[0], strings.ReplaceAll(usageOf(flag), "`", "")})
		}
	case d.command != nil:
		found = d.nextArgument(ctx)
	case len(d.arguments) == 0 || slices.Equal(d.arguments, []string{"help"}):
		for _, c := range d.app.VisibleCommands() {
			found.words = append(found.words, offer{c.Name, c.Usage})
		}
	}
	// A name that could steer the terminal is not offered.
	found.words = slices.DeleteFunc(found.words, func(o offer) bool { return !strings.HasPrefix(o.word, last) || words.Printable(o.word) != o.word })
	return found
}

func usageOf(flag cli.Flag) string {
	if described, is := flag.(cli.DocGenerationFlag); is {
		return described.GetUsage()
	}
	return ""
}

var (
	placeholder = regexp.MustCompile("`([^`]*)`")
	// choices ends a usage such as "`END`: late or early".
	choices = regexp.MustCompile(`: ((?:\w+, )*\w+(?: or \w+)+)$`)
)

// values go by a flag's usage. Each begins with the lead, which is for a value that is in one word with its flag.
func (d *draft) values(ctx context.Context, flag cli.Flag, lead, typed string) (found offers) {
	if listed := choices.FindStringSubmatch(usageOf(flag)); listed != nil {
		found.add(strings.Fields(strings.NewReplacer(",", "", " or ", " ").Replace(listed[1]))...)
	} else if word := placeholder.FindStringSubmatch(usageOf(flag)); word != nil {
		if found = d.standFor(ctx, word[1], nil); word[1] == "LABELS" {
			lead += typed[:strings.LastIndex(typed, ",")+1]
		} else if strings.Contains(usageOf(flag), "LABEL=VALUE") {
			found.words = append(found.words, d.standFor(ctx, "LABELS", nil).words...)
		}
	}
	for i := range found.words {
		found.words[i].word = lead + found.words[i].word
	}
	return found
}

// nextArgument goes by each form of the command's usage that the arguments so far fit.
func (d *draft) nextArgument(ctx context.Context) (found offers) {
	usage := d.command.ArgsUsage
	if optional, rest, _ := strings.Cut(usage, " "); optionalKinds[optional] != "" {
		if len(d.arguments) == 0 || "["+d.arguments[0]+"]" != optional {
			usage = rest
		}
	} else if d.command.Name == workerName {
		return offers{files: d.verbatim || len(d.arguments) > 0}
	}
	for form := range strings.SplitSeq(strings.NewReplacer("[", "", "]", "").Replace(usage), " | ") {
		if word, given := nextWord(strings.Fields(form), d.arguments); word != "" {
			more := d.standFor(ctx, word, given)
			found.words, found.files = append(found.words, more.words...), found.files || more.files
		}
	}
	return found
}

// nextWord is empty if some arguments do not fit a form, or fill it. It also gives those that stand for each word so far.
func nextWord(form, arguments []string) (word string, given map[string]string) {
	if slices.Contains(form, "-f") {
		return "FILE", nil
	}
	given = map[string]string{}
	for _, argument := range arguments {
		if len(form) == 0 || form[0] == strings.ToLower(form[0]) && form[0] != strings.TrimSuffix(argument, "s") {
			return "", nil
		}
		if given[form[0]] = argument; !strings.HasSuffix(form[0], "…") {
			form = form[1:]
		}
	}
	if len(form) == 0 || strings.HasPrefix(form[0], "-") {
		return "", nil
	}
	return strings.TrimSuffix(form[0], "…"), given
}
