package worker

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// A gauge drives a meter by simulated seconds.
type gauge struct {
	meter
	reported float64
	writes   int
}

func newGauge(first float64) *gauge {
	g := &gauge{reported: first}
	g.note(first)
	return g
}

// second passes one sampling interval, in which the handler says some loads.
func (g *gauge) second(loads ...float64) {
	for _, load := range loads {
		g.note(load)
	}
	if g.awake {
		if load, _ := g.sample(); load != g.reported {
			g.reported, g.writes = load, g.writes+1
		}
	}
}

func (g *gauge) seconds(n int, loads ...float64) {
	for range n {
		g.second(loads...)
	}
}

func TestNoiseIsNextToNeverReported(t *testing.T) {
	for name, pace := range map[string]struct{ calls, every int }{"often": {20, 1}, "each second": {1, 1}, "seldom": {1, 15}} {
		t.Run(name, func(t *testing.T) {
			const replicas = 100
			early, late := 0, 0
			for seed := range uint64(replicas) {
				random := rand.New(rand.NewPCG(seed, 0))
				noisy := func(load float64) float64 { return load * (0.8 + 0.4*random.Float64()) }
				g := newGauge(noisy(100))
				run := func(rounds int, load float64) (writes int) {
					g.writes = 0
					for range rounds {
						for range pace.calls {
							g.note(noisy(load))
						}
						g.seconds(pace.every)
					}
					return g.writes
				}
				early += run(30, 100)
				late += run(1000, 100)
				require.InEpsilon(t, 100, g.reported, 0.2)
				run((stepSamples+pace.every-1)/pace.every, 300)
				require.InEpsilon(t, 300, g.reported, 0.2, "a step is lost in the noise")
			}
			t.Logf("writes for each replica: %.2f in the first 30 samples, %.2f in the next 1,000", float64(early)/replicas, float64(late)/replicas)
			require.Less(t, early, 2*replicas)
			require.Less(t, late, replicas)
		})
	}
}

func TestStepThatIsSaidOnceIsReported(t *testing.T) {
	for _, steps := range [][]float64{{115}, {85}, {1000, 100, 130}, {model.IdleLoad, 5}, {130, 260, 100}} {
		g := newGauge(100)
		for i, load := range steps {
			g.second(load)
			g.seconds(stepSamples - 1)
			require.InEpsilon(t, load, g.reported, 1e-3, steps)
			require.Equal(t, i+1, g.writes)
			g.second()
			require.False(t, g.awake)
		}
	}
}

func TestLastWordOfABusySecondStands(t *testing.T) {
	g := newGauge(10)
	for range 1000 {
		g.note(10)
	}
	g.second(100)
	g.seconds(stepSamples)
	require.InEpsilon(t, 100, g.reported, 1e-3)
}

func TestSmallChangesAndSpikesAreNotReported(t *testing.T) {
	g := newGauge(100)
	g.seconds(60, 108)
	g.second(10_000)
	g.seconds(300, 100)
	require.Zero(t, g.writes)
}

func TestDriftUnderNoiseAndBurstsAreReportedByTheirMean(t *testing.T) {
	g := newGauge(100)
	for _, mean := range []float64{100, 125} {
		for range 60 {
			g.second(mean * 0.8)
			g.second(mean * 1.2)
		}
		require.InEpsilon(t, mean, g.reported, 0.15)
	}

	g = newGauge(model.IdleLoad)
	for range 100 {
		g.seconds(2, model.IdleLoad)
		g.second(300)
	}
	require.InEpsilon(t, 100, g.reported, 0.5)
	require.LessOrEqual(t, g.writes, 3)
}
