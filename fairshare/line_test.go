package fairshare

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestLineAgreesWithASortedList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	anyClass := func() classes { return only(Class(random.IntN(8) * 70)) }
	l, entries := newLine(func(a, b *entry) bool { return a.rank.priority < b.rank.priority }), make([]*entry, 40)
	for i := range entries {
		entries[i] = &entry{rank: &rank{}}
	}
	for range 3000 {
		i := random.IntN(len(entries))
		if e := entries[i]; random.IntN(4) == 0 {
			e.remove()
		} else {
			e.rank.priority, e.own = random.IntN(9)*len(entries)+i, summary{Age{Run: model.Incarnation(random.IntN(99))}, anyClass()}
			l.stand(e)
		}

		sorted := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.line == nil })
		slices.SortFunc(sorted, func(a, b *entry) int { return a.rank.priority - b.rank.priority })
		require.True(t, slices.Equal(sorted, slices.Collect(l.All())))
		of, oldest := anyClass(), model.Incarnation(99)
		found := l.Root().first(&of)
		for ahead, e := range sorted {
			require.Equal(t, ahead, e.Ahead())
			if oldest = min(oldest, e.own.oldest.Run); e.own.meets(&of) {
				require.Same(t, e, found)
				found = e.next(&of)
			}
		}
		require.Nil(t, found)
		require.True(t, l.isEmpty() || l.Root().all.oldest.Run == oldest)
	}
}
