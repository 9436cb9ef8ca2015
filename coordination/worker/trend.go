package worker

import (
	"math"
	"slices"
	"strconv"
)

const (
	// A smaller difference than leastChange is never reported, and a larger one than sureChange is never taken for noise.
	leastChange, sureChange = 0.1, 0.4
	// A step has to last for this many samples.
	stepSamples = 3
	// Averages go back about longMemory samples, and are not trusted with fewer than shortMemory.
	shortMemory, longMemory = 5, 30
)

// A trend tells a change of load from noise. It follows a step, which stands out from the usual
// jitter and lasts, and a drift, which shows only in the mean of many samples.
type trend struct {
	// load is the one to report.
	load float64

	// jitter is the usual difference between one sample and the next.
	jitter   average
	previous float64
	// These are of the samples since the last step.
	mean, variance average

	// away counts the latest samples that were all far above the load, or if negative, far below it.
	away   int
	far    float64
	recent [stepSamples]float64
}

// An average weighs its first values alike, and then forgets the older ones.
type average struct{ value, count float64 }

func (a *average) add(value float64) {
	a.count = min(a.count+1, longMemory)
	a.value += (value - a.value) / a.count
}

func newTrend(load float64) trend { return trend{load: load, previous: load, mean: average{load, 1}} }

// difference is relative, from 0 to 1. Loads are positive.
func difference(x, y float64) float64 { return math.Abs(x-y) / max(x, y) }

// add takes in a sample of what the handler has said lately.
func (t *trend) add(sample float64) {
	t.variance.add((sample - t.mean.value) * (sample - t.mean.value))
	t.mean.add(sample)
	t.watch(sample)
	if d := difference(sample, t.previous); d < sureChange {
		t.jitter.add(d)
	}
	t.previous = sample

	// While a step may be under way, the mean lies between two loads.
	stepping := t.away > 1 || t.away < -1
	doubt := 2 * math.Sqrt(t.variance.value/t.mean.count)
	if !stepping && t.mean.count >= shortMemory && math.Abs(t.mean.value-t.load) > leastChange*t.load+doubt {
		t.load, t.away = rounded(t.mean.value), 0
	}
}

// watch looks for a step. Unlike add, it may be given the same word of the handler's again.
func (t *trend) watch(sample float64) {
	if t.away == 0 {
		t.far = min(max(3*t.jitter.value, leastChange), sureChange)
	}
	switch {
	case difference(sample, t.load) <= t.far:
		t.away = 0
	case sample > t.load:
		t.away = max(t.away, 0) + 1
	default:
		t.away = min(t.away, 0) - 1
	}
	copy(t.recent[:], t.recent[1:])
	t.recent[stepSamples-1] = sample
	if t.away == stepSamples || t.away == -stepSamples {
		median := slices.Sorted(slices.Values(t.recent[:]))[stepSamples/2]
		t.load, t.away, t.mean, t.variance = rounded(median), 0, average{median, 1}, average{}
	}
}

// rounded keeps reports short and readable.
func rounded(load float64) float64 {
	load, _ = strconv.ParseFloat(strconv.FormatFloat(load, 'g', 4, 64), 64)
	return load
}
