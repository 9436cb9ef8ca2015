package main

import (
	"slices"
	"strings"
	"time"

	"github.com/coordinator/coordinator/internal/words"
)

const day = 24 * time.Hour

// roundTimes are the lengths of columns, and the distances between ticks. Each divides a day.
var roundTimes = func() (all []time.Duration) {
	add := func(unit time.Duration, counts ...time.Duration) {
		for _, n := range counts {
			all = append(all, n*unit)
		}
	}
	add(time.Millisecond, 1, 2, 5, 10, 20, 50, 100, 200, 250, 500)
	add(time.Second, 1, 2, 3, 5, 10, 15, 20, 30)
	add(time.Minute, 1, 2, 3, 5, 10, 15, 20, 30)
	add(time.Hour, 1, 2, 3, 4, 6, 8, 12, 24)
	return all
}()

// An axis cuts a stretch of time into columns of a round length, which begin at round times of the local day.
type axis struct {
	step time.Duration
	// edges has the start of each column, and the end of the last.
	edges []time.Time
}

// newAxis has the shortest columns of which so many are enough.
func newAxis(from, to time.Time, most int) axis {
	year, month, date := from.Date()
	midnight := time.Date(year, month, date, 0, 0, 0, 0, from.Location())
	for _, step := range roundTimes[:len(roundTimes)-1] {
		if first := midnight.Add(from.Sub(midnight).Truncate(step)); to.Sub(first) <= step*time.Duration(most) {
			return axis{step, edgesUntil(to, func(i int) time.Time { return first.Add(step * time.Duration(i)) })}
		}
	}
	// These go by the calendar, since a day may have an hour more or less.
	days := int((to.Unix()-midnight.Unix())/int64(day.Seconds()))/(most-1) + 1
	return axis{time.Duration(days) * day, edgesUntil(to, func(i int) time.Time { return midnight.AddDate(0, 0, days*i) })}
}

func edgesUntil(to time.Time, edge func(int) time.Time) []time.Time {
	edges := []time.Time{edge(0)}
	for edges[len(edges)-1].Before(to) {
		edges = append(edges, edge(len(edges)))
	}
	return edges
}

func (a axis) describeStep() string {
	if a.step >= day {
		return words.Count(int(a.step/day), "day")
	}
	return brief(a.step)
}

func (a axis) columns() int { return len(a.edges) - 1 }

// covered gives the columns, from first up to end, that some time overlaps.
func (a axis) covered(from, until time.Time) (first, end int) {
	first, exact := slices.BinarySearchFunc(a.edges, from, time.Time.Compare)
	if !exact {
		first = max(0, first-1)
	}
	end, _ = slices.BinarySearchFunc(a.edges, until, time.Time.Compare)
	return first, min(end, a.columns())
}

// draw gives the line with its ticks, and their labels.
func (a axis) draw() (line, labels string) {
	layout, every := a.ticks()
	marks := []rune(strings.Repeat("─", a.columns()))
	for i, edge := range a.edges[:a.columns()] {
		hour, minute, second := edge.Clock()
		sinceMidnight := time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(edge.Nanosecond())
		label := edge.Format(layout)
		if sinceMidnight < a.step && every < day {
			label = edge.Format(dateLayout)
		}
		// Once the clocks have changed, a long column may no longer begin on a round hour.
		if sinceMidnight%every < a.step && (i == 0 || i >= len(labels)+2) && i+len(label) <= a.columns() {
			marks[i], labels = '┬', labels+strings.Repeat(" ", i-len(labels))+label
		}
	}
	return string(marks), labels
}

const dateLayout = "Jan 2"

// ticks chooses how labels are written, and the least round distance at which they leave each other room.
func (a axis) ticks() (layout string, every time.Duration) {
	for _, every = range roundTimes {
		switch {
		case every < time.Second:
			layout = "15:04:05.000"
		case every < time.Minute:
			layout = time.TimeOnly
		default:
			layout = "15:04"
		}
		if every < day && every%a.step == 0 && int(every/a.step) >= len(layout)+4 {
			return layout, every
		}
	}
	if a.edges[a.columns()].Sub(a.edges[0]) > 365*day {
		return time.DateOnly, day
	}
	return dateLayout, day
}
