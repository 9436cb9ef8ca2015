package dashboard

import (
	"fmt"
	"html/template"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// formats are the functions that templates may call.
var formats = template.FuncMap{
	"link":      link,
	"named":     named,
	"number":    words.Number,
	"count":     count,
	"percent":   percent,
	"amounts":   amounts,
	"bytes":     func(size int64) string { return humanize.IBytes(uint64(size)) },
	"tabs":      func() []section { return tabs },
	"leaf":      leaf,
	"replicaIs": replicaIs,
	"remarks":   remarks,
	"told":      func(e *model.Event) []phrase { return linked(e.Message, e.Objects...) },
	"ratio":     ratio[int],
	"tasks":     admin.DescribeTasks,
	"progress":  progress,
	"stateOf":   stateOf,
	"holdsOf":   holdsOf,
	"workerIs":  workerIs,
	"tone":      func(state any) tone { return tones[fmt.Sprint(state)] },
	"words":     func(state any) string { return strings.Replace(fmt.Sprint(state), string(model.AtRisk), "at risk", 1) },
	"join":      strings.Join,
	"timestamp": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
}

// A tone is how much a state matters. Each has a colour and a sign.
type tone string

const (
	good    tone = "good"
	busy    tone = "busy"
	warning tone = "warning"
	bad     tone = "bad"
)

// tones are by the state's word. Any other has none.
var tones = map[string]tone{
	"ready": good, "succeeded": good, "accepted": good, "live": good,
	"starting": busy, "stopping": busy, "moving": busy, "running": busy, "pending": busy, "leaving": busy, "draining": busy,
	"waiting": warning, "partial": warning, "short": warning, "unplaced": warning, "atRisk": warning, "awaited": warning, "parked": warning, "cordoned": warning,
	"failing": bad, "failed": bad, "stuck": bad, "down": bad, "lost": bad, "dropped": bad, "refused": bad,
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return words.Number(n) + " " + noun
}

// percent is for a label, and extent for a drawing.
func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// An extent is a share of a drawing's width or height. The policy allows no inline styles, so drawings are SVG.
type extent float64

func (e extent) String() string { return fmt.Sprintf("%.2f%%", 100*min(1, max(0, float64(e)))) }

func ratio[N int | float64 | time.Duration](part, whole N) extent {
	if share := float64(part) / float64(whole); !math.IsNaN(share) {
		return extent(min(1, share))
	}
	return 0
}

// A segment is one part of a bar.
type segment struct {
	Class        string
	Start, Width extent
}

// stack lays the parts that are not empty end to end.
type stack []segment

func (s *stack) add(class string, width extent) {
	var start extent
	if len(*s) > 0 {
		start = (*s)[len(*s)-1].Start + (*s)[len(*s)-1].Width
	}
	if width > 0 {
		*s = append(*s, segment{class, start, width})
	}
}

func amounts(resources model.Resources) string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		texts = append(texts, model.TotalOf(resources[name], 1).Readable()+" "+name)
	}
	return strings.Join(texts, ", ")
}
