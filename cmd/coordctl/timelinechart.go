package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

const (
	chartHeight     = 4
	maxEntriesShown = 20
)

// eighths fill a cell from the bottom. What they leave is free.
var eighths = []rune("·▁▂▃▄▅▆▇█")

// A chart has labels in its margin, and a cell for each column of its axis.
type chart struct {
	*admin.Timeline
	axis
	text          strings.Builder
	zone          *time.Location
	margin, width int
}

func drawTimeline(t *admin.Timeline, width int, zone *time.Location) string {
	c := chart{Timeline: t, zone: zone, width: width}
	entries := t.Reservations[:min(len(t.Reservations), maxEntriesShown)]
	for _, e := range entries {
		c.margin = max(c.margin, utf8.RuneCountInString(entryLabel(e)))
	}
	for _, amount := range t.Capacity {
		c.margin = max(c.margin, len(model.TotalOf(amount, 1).Readable()))
	}
	c.margin = min(c.margin, width/3)
	c.axis = newAxis(t.From.In(zone), t.To.In(zone), width-c.margin-2)

	c.say(t.Queue, "from "+c.when(t.From), "to "+c.when(t.To))
	if len(entries) == 0 {
		c.say("Nothing is booked", "of "+bound(t.Capacity)+".")
		return c.text.String()
	}
	c.say("█ booked,", "· free;", "a column is "+c.describeStep()+",", "and shows its peak")
	for _, resource := range slices.Sorted(maps.Keys(t.Capacity)) {
		c.drawResource(resource)
	}
	line, labels := c.draw()
	c.row("", '└', line)
	c.row("", ' ', labels)
	for _, e := range entries {
		c.row(entryLabel(e), '│', c.cellsOf(e))
	}
	if more := len(t.Reservations) - len(entries); more > 0 {
		c.say(fmt.Sprintf("and %d more", more))
	}
	return c.text.String()
}

func entryLabel(e admin.Entry) string {
	if e.State == model.AtRisk || e.State == model.Dropped {
		return fmt.Sprintf("%s/%s (%s)", e.User, e.Name, stateName(e.State))
	}
	return e.User + "/" + e.Name
}

func (c *chart) when(t time.Time) string { return t.In(c.zone).Format(time.RFC3339) }

// say writes some phrases, and begins another line for one that does not fit.
func (c *chart) say(phrases ...string) {
	line := phrases[0]
	for _, phrase := range phrases[1:] {
		if utf8.RuneCountInString(line+" "+phrase) > c.width {
			c.say(line)
			line = ""
		}
		line = joinSome(" ", line, phrase)
	}
	c.text.WriteString(words.Printable(line) + "\n")
}

func (c *chart) row(label string, border rune, cells string) {
	if letters := []rune(label); len(letters) > c.margin {
		label = "…" + string(letters[len(letters)-c.margin+1:]) // names tend to differ at their ends
	}
	c.say(strings.TrimRight(fmt.Sprintf("%*s %c%s", c.margin, label, border, cells), " "))
}

func (c *chart) drawResource(resource string) {
	capacity, peak := model.TotalOf(c.Capacity[resource], 1), c.Peak(resource, c.From, c.To)
	c.say("")
	if peak.Booked[resource].IsZero() {
		c.say(resource+":", "none of "+capacity.Readable()+" is booked")
		return
	}
	c.say(resource+":", "at most "+peak.Booked[resource].Readable()+" booked", "and "+peak.Free[resource].Readable()+" free,", "first at "+c.when(peak.At))
	const full = 8 * chartHeight
	heights := make([]int, c.columns())
	for i := range heights {
		// Only nothing looks empty, and only all looks full.
		switch booked := c.Peak(resource, c.edges[i], c.edges[i+1]).Booked[resource]; {
		case booked.IsZero():
		case booked.Compare(capacity) >= 0:
			heights[i] = full
		default:
			heights[i] = min(max(int(math.Round(full*booked.Float()/capacity.Float())), 1), full-1)
		}
	}
	for storey := chartHeight - 1; storey >= 0; storey-- {
		cells := make([]rune, len(heights))
		for i, height := range heights {
			cells[i] = eighths[min(max(height-8*storey, 0), 8)]
		}
		c.row(map[int]string{0: "0", chartHeight - 1: capacity.Readable()}[storey], '│', string(cells))
	}
}

// cellsOf marks a reservation's bookings, with the number of their stage if they are of several. A + is for more than one stage, or a high one.
func (c *chart) cellsOf(e admin.Entry) string {
	staged := slices.ContainsFunc(e.Bookings, func(b model.Booking) bool { return b.Stage > 0 })
	cells := []rune(strings.Repeat(" ", c.columns()))
	for _, b := range e.Bookings {
		mark := '━'
		if staged {
			mark = rune("0123456789+"[min(b.Stage, 10)])
		}
		for i, end := c.covered(b.Start, b.End); i < end; i++ {
			if cells[i] == ' ' || cells[i] == mark {
				cells[i] = mark
			} else {
				cells[i] = '+'
			}
		}
	}
	return string(cells)
}
