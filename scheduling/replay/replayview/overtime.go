package replayview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-analyze/charts"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/scheduling/replay"
)

const (
	mostTicks    = 16
	stepsPerTick = 24
	day          = 24 * time.Hour
)

// A unit is one of time that an axis may count in.
type unit struct {
	length time.Duration
	symbol string
}

// unitFor is the largest of which a time has a few.
func unitFor(d time.Duration) unit {
	for _, u := range []unit{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d >= 5*u.length {
			return u
		}
	}
	return unit{time.Second, "s"}
}

// overTime gives the charts of use and of waiting, in which a queue has the same colour.
func overTime(h *replay.History) (use, waiting chart) {
	span := h.Span().To - h.Span().From
	u := unitFor(span)
	tick := time.Duration(max(1, roundStep(float64(span)/float64(u.length), mostTicks))) * u.length
	ticks := int((span + tick - 1) / tick)
	timeline := h.Timeline(tick / stepsPerTick)
	axis := charts.XAxisOption{BoundaryGap: new(false), LabelCount: ticks + 1, LabelFontStyle: labelFont}
	for i := range ticks*stepsPerTick + 1 {
		axis.Labels = append(axis.Labels, fmt.Sprint(int64(time.Duration((i+stepsPerTick/2)/stepsPerTick)*tick/u.length), u.symbol))
	}

	queues := slices.SortedFunc(maps.Keys(timeline.CPU), func(x, y string) int {
		return cmp.Or(cmp.Compare(sum(timeline.CPU[y]), sum(timeline.CPU[x])), cmp.Compare(x, y))
	})
	names := slices.Clone(queues)
	if last := len(palette) - 1; len(queues) > len(palette) {
		names = append(names[:last], words.Count(len(queues)-last, "other"))
	}
	stack := func(byQueue map[string][]float64, highest float64) func(*charts.Painter) error {
		layers, totals := make([][]float64, len(names)), make([]float64, len(axis.Labels))
		for i := range layers {
			layers[i] = make([]float64, len(totals))
		}
		for i, queue := range queues {
			for step, mean := range byQueue[queue] {
				layers[min(i, len(layers)-1)][step] += mean
				totals[step] += mean
			}
		}
		return func(p *charts.Painter) error {
			return p.LineChart(charts.LineChartOption{
				SeriesList: charts.NewSeriesListLine(layers), StackSeries: new(true), FillOpacity: 230, LineStrokeWidth: 0.1,
				Symbol: charts.Symbol{Shape: charts.SymbolNone}, Padding: padding, XAxis: axis, YAxis: valueAxis(max(highest, slices.Max(totals)), ""),
			})
		}
	}
	means := fmt.Sprintf("Each point is the mean over %v.", replay.Seconds(max(timeline.Step, time.Second).Seconds()))
	return chart{"Use over time", "The cpu that each queue's jobs use, of " + number(h.CPU) + ". " + means, legend(names...), stack(timeline.CPU, h.CPU)},
		chart{"Jobs waiting over time", "Jobs that have arrived and are not running. " + means, legend(names...), stack(timeline.Waiting, 1)}
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}
