package replayview

import (
	"slices"
	"time"

	"github.com/go-analyze/charts"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/scheduling/replay"
)

// mostUsers have bars, whose labels have room for so many letters between them.
const mostUsers, lettersAcross = 18, 150

func bars(labels []string, suffix string, series ...[]float64) func(*charts.Painter) error {
	return func(p *charts.Painter) error {
		return p.BarChart(charts.BarChartOption{
			SeriesList: charts.NewSeriesListBar(series), Padding: padding, ValueAxis: valueAxis(slices.Max(slices.Concat(series...)), suffix),
			CategoryAxis: charts.CategoryAxisOption{Labels: labels, LabelCount: len(labels), LabelFontStyle: labelFont},
		})
	}
}

func waitsBySize(r replay.Report) chart {
	var longest replay.Seconds
	for _, size := range r.Sizes {
		longest = max(longest, size.Wait.P95, size.Wait.Mean)
	}
	u := unitFor(time.Duration(longest) * time.Second)
	labels, series := []string{}, make([][]float64, 3)
	for _, size := range r.Sizes {
		labels = append(labels, size.Name+" cpu")
		for i, wait := range []replay.Seconds{size.Wait.Median, size.Wait.Mean, size.Wait.P95} {
			series[i] = append(series[i], float64(wait)/u.length.Seconds())
		}
	}
	return chart{"Waits by job size", "Whether large jobs wait longer than small ones.", legend("median", "mean", "p95"), bars(labels, u.symbol, series...)}
}

func sharesOfUsers(r replay.Report) chart {
	shown := min(len(r.Users), mostUsers)
	labels, work, waiting := make([]string, shown), make([]float64, shown), make([]float64, shown)
	allWaiting := max(float64(r.Wait.Mean)*float64(r.Jobs), 1e-9)
	for i, user := range r.Users {
		bar := min(i, shown-1)
		if labels[bar] = user.Name; len(user.Name) > lettersAcross/shown {
			labels[bar] = user.Name[:lettersAcross/shown-1] + "…"
		}
		work[bar] += 100 * float64(user.Share)
		waiting[bar] += 100 * float64(user.Wait.Mean) * float64(user.Jobs) / allWaiting
	}
	if len(r.Users) > shown {
		labels[shown-1] = words.Count(len(r.Users)-shown+1, "other")
	}
	return chart{"Each user's share", "Of all the work that was done, and of all the time that jobs waited.", legend("work", "waiting"), bars(labels, "%", work, waiting)}
}
