package reservation

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// A scanned curve has an array beside it.
type scanned struct {
	curve
	values [160]int
}

// huge makes every sum overflow 64 bits.
func huge(n int) wide { return widen(math.MaxInt64).times(int64(n)) }

func (s *scanned) raise(over span, n int) {
	s.add(over, huge(n))
	for t := over.start; t < over.end; t++ {
		s.values[t] += n
	}
}

func (s *scanned) scan(p probe, bound int) instant {
	for ; !p.failed(); p.at += p.step {
		if over := p.stretch(); slices.Max(s.values[over.start:over.end]) <= bound {
			return p.at
		}
	}
	return never
}

func (s *scanned) requireReadings(t *testing.T, random *rand.Rand, over span, bound int) {
	t.Helper()
	values := s.values[over.start:over.end]
	require.Equal(t, huge(slices.Max(values)), s.peak(over))
	above := never
	if i := slices.IndexFunc(values, func(v int) bool { return v > bound }); i >= 0 {
		above = over.start + instant(i)
	}
	require.Equal(t, above, s.firstAbove(over, huge(bound)))
	for piece, level := range s.levels(over) {
		_, alone := s.levelAt(piece.start)
		require.True(t, level == alone && level == huge(s.values[piece.end-1]))
	}
	for _, h := range []heading{forward, backward} {
		step, length := 1+instant(random.IntN(3)), 1+instant(random.IntN(9))
		p := probe{heading: h, at: h.view(over).start.up(step), last: h.view(over).end - length, length: length, step: step}
		want := s.scan(p, bound)
		if s.fit(&p, huge(bound)); p.failed() {
			p.at = never
		}
		require.Equal(t, want, p.at)
	}
}

func TestACurveReadsAsAnArrayDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	between := func(longest int) span {
		start := instant(random.IntN(100))
		return span{start, start + 1 + instant(random.IntN(longest))}
	}
	for range 30 {
		var s scanned
		var added []span
		for range 100 {
			if len(added) > 0 && random.IntN(3) == 0 {
				s.raise(added[0], -1)
				added = added[1:]
			} else {
				added = append(added, between(8))
				s.raise(added[len(added)-1], 1)
			}
			s.requireReadings(t, random, between(60), random.IntN(3))
		}
	}
}

func (c *curve) shape(i int32) []node {
	if i == 0 {
		return nil
	}
	n := c.nodes[i]
	below := slices.Concat(c.shape(n.child[earlier]), c.shape(n.child[later]))
	n.child = [2]int32{}
	return append(below, n)
}

func (c *curve) depth(i int32) int {
	if i == 0 {
		return 0
	}
	return 1 + max(c.depth(c.nodes[i].child[earlier]), c.depth(c.nodes[i].child[later]))
}

func TestAddingAndRemovingLeavesACurveAsItWas(t *testing.T) {
	var c curve
	for i := range instant(4096) {
		c.add(span{i * 2e9, i*2e9 + 1e9}, widen(1))
	}
	require.Less(t, c.depth(c.root), 40)
	before := c.shape(c.root)
	for _, sign := range []model.Amount{1, -1} {
		for i := range instant(500) {
			c.add(span{i * 3e9, i*7e9 + 5}, widen(sign))
		}
	}
	require.True(t, slices.Equal(before, c.shape(c.root)))
}

func TestWidesAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	number := func() int64 { return 1 + random.Int64N(math.MaxInt64)>>random.IntN(63) }
	for range 2000 {
		a, b, c, d := number(), number(), number(), number()
		product := func(x, y int64) *big.Int { return new(big.Int).Mul(big.NewInt(x), big.NewInt(y)) }
		want := new(big.Int).Div(product(a, b), product(c, d))
		if !want.IsInt64() {
			want.SetInt64(math.MaxInt64)
		}
		w := widen(model.Amount(a)).times(b)
		require.Equal(t, want.Int64(), w.holds(widen(model.Amount(c)).times(d), math.MaxInt64))
		require.Zero(t, w.plus(widen(model.Amount(a)).times(-b)))
	}
}
