package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/coordinator/coordinator/e2e/harness"
)

var gazetteProgram = peerProgram("gazette")

// A gazetteStep is what the program in gazette/ prints of one step.
type gazetteStep struct {
	Took, Declaring time.Duration
	Seats           [][3]int
}

func (g gazetteStep) seats(withRoles bool) []seat {
	seats := make([]seat, len(g.Seats))
	for i, s := range g.Seats {
		seats[i] = seat{partition: s[0], worker: s[1], primary: withRoles && s[2] == 0}
	}
	return seats
}

func runGazette(tb testing.TB, s shape, endpoint string) (steps map[step]gazetteStep) {
	gazetteProgram(tb, nil, &steps, "-endpoint="+endpoint, fmt.Sprint("-items=", s.partitions),
		fmt.Sprint("-replicas=", s.replicas), fmt.Sprint("-members=", s.workers), fmt.Sprint("-zones=", s.zones), fmt.Sprint("-leaver=", s.leaver()))
	return steps
}

// gazetteSolver chooses no primaries: Gazette does that later, as it writes.
func gazetteSolver(s shape) scenario {
	return func(tb testing.TB) map[step]result {
		steps, j := runGazette(tb, s, ""), newJudge(tb, s)
		results := map[step]result{cold: j.cold(steps[cold].Took, steps[cold].seats(false))}
		for name, c := range changesOf(s) {
			fromCold := *j
			results[name] = fromCold.after(c, steps[name].Took, steps[name].seats(false))
		}
		return results
	}
}

// gazetteLive has no workers that act on what it writes.
func gazetteLive(s shape) scenario {
	return func(tb testing.TB) map[step]result {
		steps, j := runGazette(tb, s, harness.StartEtcd(tb).Endpoints[0]), newJudge(tb, s)
		first := j.cold(steps[cold].Took, steps[cold].seats(true))
		first.note = fmt.Sprintf("%.0f ms of it to store the items", milliseconds(steps[cold].Declaring))
		return map[step]result{
			cold:  first,
			join:  j.after(joinOf(s.joiner()), steps[join].Took, steps[join].seats(true)),
			leave: j.after(leaveOf(s.leaver()), steps[leave].Took, steps[leave].seats(true)),
		}
	}
}
