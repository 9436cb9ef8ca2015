package calendar_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/internal/calendar"
)

type day int

func (d day) Before(other day) bool { return d < other }

func TestACalendarAgreesWithAMap(t *testing.T) {
	const never day = 100
	var c calendar.Calendar[day, int]
	random, dates, due := rand.New(rand.NewPCG(1, 1)), make([]calendar.Date[day, int], 50), map[int]day{}
	soonest := func() day { return slices.Min(slices.AppendSeq([]day{never}, maps.Values(due))) }
	for range 3000 {
		i, at := random.IntN(len(dates)), day(random.IntN(int(never)))
		switch _, in := due[i]; random.IntN(10) {
		case 0:
			for taken := range c.Take(at / 4) {
				require.True(t, due[taken] == soonest() && due[taken] <= at/4)
				delete(due, taken)
			}
			require.Greater(t, soonest(), at/4)
		case 1, 2:
			require.Equal(t, in, c.Cancel(&dates[i]))
			delete(due, i)
		default:
			dates[i].Of, due[i] = i, at
			c.Set(&dates[i], at)
		}
		require.True(t, c.Next(never) == soonest() && c.Len() == len(due))
		before := slices.DeleteFunc(slices.Sorted(maps.Keys(due)), func(i int) bool { return due[i] >= at })
		require.True(t, slices.Equal(before, slices.Sorted(c.Before(at))))
	}
}
