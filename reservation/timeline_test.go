package reservation

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestATimelineReadsAsCurvesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	sizes := []model.Size{model.Resources{"a": 1}.Size(), model.Resources{"a": 1, "b": 2}.Size(), model.Resources{"c": 3}.Size()}
	room := model.Resources{"a": 12, "b": 14, "c": 20}.Size()
	type held struct {
		over  span
		size  model.Size
		tasks int
	}
	draw := func(longest, kinds int) held {
		start := instant(random.IntN(600))
		return held{span{start, start + 1 + instant(random.IntN(longest))}, sizes[random.IntN(kinds)], 1 + random.IntN(3)}
	}
	var line timeline
	var curves profile
	enter := func(h held, sign int) {
		line.add(h.over, h.size, sign*h.tasks)
		curves.add(h.over, h.size, sign*h.tasks)
	}
	fitting := func(h held, over span) int {
		for _, need := range h.size {
			h.tasks = widen(room.Of(need.Name)).minus(curves.of(need.Name).peak(over)).tasks(need.Amount, h.tasks)
		}
		return h.tasks
	}
	var all []held
	for round := 0; round < 900 || len(all) > 0; round++ {
		if round < 900 && (len(all) == 0 || random.IntN(3) > 0) {
			all = append(all, draw(12, min(3, 1+round/200)))
			enter(all[len(all)-1], +1)
		} else {
			enter(all[0], -1)
			all = all[1:]
		}
		h := draw(1<<random.IntN(10), 3)
		require.Equal(t, curves.of(h.size[0].Name).peak(h.over), widen(line.peak(h.size[0].Name, h.over)))
		require.Equal(t, fitting(h, h.over), line.fitting(room, h.size, h.over, 0, h.tasks))
		way, step := heading(round%2 == 0), 1+instant(random.IntN(3))
		got := probe{heading: way, at: way.view(h.over).start.up(step), last: way.view(h.over).end - 20, length: 20, step: step}
		want := got
		for !want.failed() && fitting(h, want.stretch()) < h.tasks {
			want.at += step
		}
		line.fit(&got, room, h.size, h.tasks)
		require.True(t, got == want || got.failed() && want.failed())
	}
	require.Zero(t, line)
}
