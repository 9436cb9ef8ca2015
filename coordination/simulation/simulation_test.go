package simulation_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/internal/promise"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed")
	seeds     = flag.Uint64("seeds", 300, "how many seeds to run; 1 prints the history too")
)

// simulate runs in a bubble, so that the pauses between the fence's attempts take no time.
func simulate(t *testing.T, seed uint64, planted bug) (history promise.History, err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, seed, planted)
		if c.populate(); seed%4 > 0 {
			c.settle(ttl)
		}
		c.submit()
		c.storm(400)
		c.calm()
		c.rest()
		c.failOver()
		if c.finishing = seed%2 == 0; c.finishing {
			c.rest()
		}
		err, history = c.verdict(), c.history
	})
	return history, err
}

func TestPromisesHoldUnderRandomFaults(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		history, err := simulate(t, seed, bug{})
		if *seeds == 1 {
			t.Log(describe(history))
		}
		if err != nil {
			t.Errorf("seed %d: %v\nreplay it with: go test ./coordination/simulation -run PromisesHold -seed %[1]d -seeds 1", seed, err)
		}
	}
}

// These show faults that take too long a history for a scenario, for as long as the generator stays as it is.
func TestSeedsThatFoundFaults(t *testing.T) {
	t.Parallel()
	for seed, fault := range map[uint64]string{
		7501: "an overshadowed claim was not weighed again", 8888: "a booking moved with no reason",
	} {
		_, err := simulate(t, seed, bug{})
		require.NoError(t, err, "seed %d: %s", seed, fault)
	}
}

func TestSeedReplaysItsHistory(t *testing.T) {
	t.Parallel()
	for seed := range max(*seeds/10, 1) {
		first, _ := simulate(t, *firstSeed+seed, bug{})
		again, _ := simulate(t, *firstSeed+seed, bug{})
		require.Equal(t, describe(first), describe(again), "seed %d", *firstSeed+seed)
	}
}

func describe(history promise.History) string {
	var text strings.Builder
	for _, commit := range history.Commits {
		for _, r := range commit.Changes {
			fmt.Fprintf(&text, "\n%d %s %s", commit.Revision, r.Key, r.Value)
		}
	}
	for _, h := range history.Holds {
		fmt.Fprintf(&text, "\n%s held %v%v as %s under %d from %v to %v", h.Worker, h.Partition, h.Task, h.Role, h.Token, h.From.Sub(origin), h.To.Sub(origin))
	}
	for _, rest := range history.Rests {
		fmt.Fprintf(&text, "\nrest from %d at %v to %d", rest.From.Revision, rest.From.Time.Sub(origin), rest.To.Revision)
	}
	return text.String()
}
