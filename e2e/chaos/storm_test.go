package chaos_test

import (
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

const maxAtOnce = 5

// A storm injects faults that overlap. The seed settles their order, lengths and details, but not what they meet.
type storm struct {
	*rig
	random *rand.Rand
	log    *log.Logger
	// spared are not to be killed.
	spared   []*node
	left     []kind // of a soak's deck
	started  int
	injected tally
	running  sync.WaitGroup

	mu     sync.Mutex
	active map[*fault]bool
}

func newStorm(r *rig, seed uint64) *storm {
	file, err := os.Create(filepath.Join(r.dir, "faults"))
	require.NoError(r.t, err)
	s := &storm{rig: r, random: rand.New(rand.NewPCG(seed, 0)), log: log.New(file, "", log.Lmicroseconds|log.LUTC), active: map[*fault]bool{}}
	r.t.Cleanup(func() {
		s.running.Wait()
		_ = file.Close()
	})
	return s
}

// deck has each kind some number of times, shuffled.
func (s *storm) deck(copies func(kind) int) (deck []kind) {
	for _, k := range kinds {
		deck = append(deck, slices.Repeat([]kind{k}, copies(k))...)
	}
	s.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

func (s *storm) draw() (next kind) {
	if len(s.left) == 0 {
		s.left = s.deck(func(k kind) int { return k.weight })
	}
	next, s.left = s.left[0], s.left[1:]
	return next
}

// start waits until a fault of some kind has a target, and begins it. It does nothing if all its targets are spared.
func (s *storm) start(k kind) {
	f := &fault{rig: s.rig, Rand: rand.New(rand.NewPCG(s.random.Uint64(), 0))}
	lasts := time.Duration((0.1 + 0.9*f.Float64()) * float64(k.longest))
	for claimed, began := false, time.Now(); !claimed; time.Sleep(20 * time.Millisecond) {
		require.Less(s.t, time.Since(began), 2*harness.Patience, "there is no target to %s", k.name)
		targets := k.targets(s.rig)
		allowed := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return k.fatal && t.includes(s.spared...) })
		if s.requireNoCrash(); len(targets) > 0 && len(allowed) == 0 {
			return
		}
		claimed = s.claim(f, allowed)
	}
	f.note = func(what string) { s.log.Println(k.name+":", f.target, what) }
	s.running.Go(func() {
		defer s.release(f)
		f.note("begins")
		heal := k.inject(f)
		time.Sleep(lasts)
		heal()
		f.note("is healed")
		s.injected.add(k.name)
	})
	s.started++
}

func (s *storm) claim(f *fault, targets []target) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for other := range s.active {
		targets = slices.DeleteFunc(targets, other.clashes)
	}
	if len(targets) == 0 || len(s.active) >= maxAtOnce {
		return false
	}
	f.target, s.active[f] = pick(f.Rand, targets...), true
	return true
}

func (s *storm) release(f *fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.active, f)
}

func (s *storm) requireNoCrash() {
	for _, n := range slices.Concat(s.coordinators(), s.holders) {
		require.False(s.t, n.crashed(), "%s has exited by itself; see %s", n.name, n.process().Dir())
	}
	require.False(s.t, s.t.Failed())
}

func (t target) includes(nodes ...*node) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool { return slices.Contains(t.nodes, n) })
}

func (t target) clashes(other target) bool {
	return t.part == other.part && (len(t.nodes) == 0 || t.includes(other.nodes...))
}

func (t target) String() string {
	var words []string
	for _, n := range t.nodes {
		words = append(words, n.name)
	}
	return strings.TrimSpace(strings.Join(append(words, t.part), " "))
}
