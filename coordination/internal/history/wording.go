package history

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// A phrase is what is said of one, and of many if that differs.
type phrase struct {
	one, many string
	// unit is what the action counts, if that is not the objects themselves.
	unit, units string
}

func was(done string) phrase { return phrase{one: "was " + done, many: "were " + done} }
func is(state string) phrase { return phrase{one: "is " + state, many: "are " + state} }
func has(done string) phrase { return phrase{one: "has " + done, many: "have " + done} }

func (p phrase) counting(unit, units string) phrase {
	p.unit, p.units = unit, units
	return p
}

var phrases = map[model.Action]phrase{
	model.ActionElected:    was("elected leader"),
	model.ActionPaused:     was("paused"),
	model.ActionResumed:    was("resumed"),
	model.ActionRecovering: is("making standbys a few at a time"),

	model.ActionApplied:  was("applied"),
	model.ActionDeleted:  was("deleted"),
	model.ActionIgnored:  is("ignored"),
	model.ActionRepaired: was("put right"),

	model.ActionJoined:     {one: "joined"},
	model.ActionLeaving:    is("shutting down"),
	model.ActionLeft:       {one: "left"},
	model.ActionLost:       was("lost"),
	model.ActionAwaited:    is("expected back"),
	model.ActionGivenUp:    is("no longer waited for"),
	model.ActionCordoned:   was("cordoned"),
	model.ActionDraining:   was("told to drain"),
	model.ActionUncordoned: {one: "may take work again"},
	model.ActionEvicted:    was("evicted"),
	model.ActionShunned:    is("shunned"),

	model.ActionReplicasPlaced:    was("placed").counting("replica", "replicas"),
	model.ActionReplicasMoved:     phrase{one: "moves", many: "move"}.counting("replica", "replicas"),
	model.ActionPrimariesMoved:    was("handed to a standby").counting("primary", "primaries"),
	model.ActionReplicasRestarted: was("restarted").counting("replica", "replicas"),
	model.ActionReplicasStopped:   was("told to stop").counting("replica", "replicas"),
	model.ActionPinned:            was("pinned"),
	model.ActionUnpinned:          was("unpinned"),
	model.ActionAllowedEmpty:      {one: "may start without state"},

	model.ActionWaiting:        {one: "waits", many: "wait"},
	model.ActionStarted:        {one: "started"},
	model.ActionTasksPreempted: was("preempted").counting("task", "tasks"),
	model.ActionTasksRetried:   phrase{one: "will run again"}.counting("task", "tasks"),
	model.ActionSucceeded:      {one: "succeeded"},
	model.ActionFailed:         {one: "failed"},
	model.ActionCancelled:      was("cancelled"),

	model.ActionShort:     is("short"),
	model.ActionSatisfied: is("no longer short"),

	model.ActionAccepted: was("accepted"),
	model.ActionRefused:  was("refused"),
	model.ActionAtRisk:   is("at risk"),
	model.ActionMoved:    was("moved"),
	model.ActionDropped:  has("lost an occurrence"),
	model.ActionRebooked: was("booked again"),
	model.ActionEnded:    has("ended"),
}

func (p phrase) of(n int) string {
	if n == 1 {
		return p.one
	}
	return cmp.Or(p.many, p.one)
}

func noun(kind model.ObjectKind) string {
	if kind == model.KindSet {
		return "partition set"
	}
	return string(kind)
}

// maxMessage is in characters. At four bytes each, a message leaves half of a page for its objects.
const maxMessage = 1000

func (d *draft) message() string {
	text := d.statement()
	by := d.by.Name
	if d.severalBy {
		by = ""
	}
	if clause := d.cause.Clause(by); clause != "" {
		text += " because " + clause
	}
	if len(d.subjects.named) > 1 {
		text += ", such as " + d.subject.Name
	}
	switch {
	case d.example != "" && d.count > 1 && len(d.subjects.named) == 1:
		text += ", such as " + d.example
	case d.detail+d.example != "":
		text += ": " + cmp.Or(d.detail, d.example)
	}
	text = words.Printable(text)
	if short := fmt.Sprintf("%.*s", maxMessage-1, text); short != text {
		return strings.TrimSpace(short) + "…"
	}
	return text
}

// statement says who, and what befell them.
func (d *draft) statement() string {
	p, subjects := phrases[d.action], len(d.subjects.named)
	who := noun(d.kind) + " " + d.subject.Name
	switch {
	case subjects == 0:
		who, subjects = "the "+noun(d.kind), 1
	case d.subjects.overflow && p.unit != "":
		who = fmt.Sprintf("more than %d %ss", subjects, noun(d.kind))
	case d.subjects.overflow:
		who, subjects = fmt.Sprintf("%s %ss", words.Number(d.count), noun(d.kind)), d.count
	case subjects > 1:
		who = words.Count(subjects, noun(d.kind))
	}
	switch {
	case p.unit != "" && d.count == 1:
		return fmt.Sprintf("1 %s of %s %s", p.unit, who, p.one)
	case p.unit != "":
		return fmt.Sprintf("%s %s of %s %s", words.Number(d.count), p.units, who, p.of(d.count))
	case d.count > subjects:
		return fmt.Sprintf("%s %s (%s times)", who, p.of(subjects), words.Number(d.count))
	default:
		return who + " " + p.of(subjects)
	}
}
