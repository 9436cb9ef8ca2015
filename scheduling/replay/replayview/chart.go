package replayview

import (
	"html/template"
	"math"

	"github.com/go-analyze/charts"
)

const chartWidth, chartHeight = 1040, 300

// palette ends in grey, for all that have no colour of their own.
var palette = []string{"#3b75af", "#ef8a36", "#4fa36c", "#d1504f", "#8d69b8", "#45b5c4", "#d9b43a", "#d57dbe", "#8a6454", "#a9b2bc"}

// A chart has its legend in HTML, where long names wrap.
type chart struct {
	Title, Caption string
	Legend         []key
	draw           func(*charts.Painter) error
}

type key struct{ Name, Colour string }

func legend(names ...string) (keys []key) {
	for i, name := range names {
		keys = append(keys, key{name, palette[i]})
	}
	return keys
}

// SVG draws the chart.
func (c chart) SVG() (template.HTML, error) {
	theme := charts.ThemeOption{
		BackgroundColor: charts.ColorWhite, TextColor: charts.ColorFromHex("#52606d"),
		AxisStrokeColor: charts.ColorFromHex("#9aa5b1"), AxisSplitLineColor: charts.ColorFromHex("#e4e7eb"),
	}
	for _, colour := range palette {
		theme.SeriesColors = append(theme.SeriesColors, charts.ColorFromHex(colour))
	}
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: chartWidth, Height: chartHeight, Theme: charts.MakeTheme(theme)})
	if err := c.draw(painter); err != nil {
		return "", err
	}
	svg, err := painter.Bytes()
	return template.HTML(svg), err //nolint:gosec // the library escapes the text that it draws
}

var (
	padding   = charts.NewBox(4, 16, 24, 4)
	labelFont = charts.FontStyle{FontSize: 10}
)

// valueAxis goes from zero to a round number that is no less than the highest value, in about five steps.
func valueAxis(highest float64, suffix string) []charts.ValueAxisOption {
	highest = max(highest, 1)
	step := roundStep(highest, 6)
	steps := math.Ceil(highest/step - slack)
	return []charts.ValueAxisOption{{
		Min: new(0.0), Max: new(steps * step), LabelCount: int(steps) + 1, LabelFontStyle: labelFont,
		ValueFormatter: func(value float64) string { return charts.FormatValueHumanize(value, 3, false) + suffix },
	}}
}

// slack keeps an error of rounding from costing an axis another step.
const slack = 1e-6

// roundStep is the least of 1, 2 and 5 times a power of ten that covers a length in some number of steps.
func roundStep(length, steps float64) float64 {
	step := math.Pow(10, math.Floor(math.Log10(length/steps)))
	for _, factor := range []float64{2, 2.5, 2} {
		if length/step > steps+slack {
			step *= factor
		}
	}
	return step
}
