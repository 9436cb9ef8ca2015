package simulation_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
)

// standBy returns a standby that has followed some of the past, in batches of any size. It draws nothing from a cluster's own source.
func standBy(past []promise.Commit) *state.Standby {
	standby, random := state.NewStandby(keys), rand.New(rand.NewPCG(uint64(len(past)), 0))
	for batches := random.IntN(12); batches > 0 && len(past) > 0; batches-- {
		n := 1 + random.IntN(len(past))/(1+batches/3)
		standby.Follow(latest(past[:n]))
		past = past[n:]
	}
	return standby
}

// latest gives the last change to each key.
func latest(commits []promise.Commit) []mirror.Record {
	changes := map[string]mirror.Record{}
	for _, commit := range commits {
		for _, r := range commit.Changes {
			changes[r.Key] = r
		}
	}
	return byKey(slices.Collect(maps.Values(changes)))
}

func TestStandbyPlansAsIfItHadLoadedAllAtOnce(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/15, 1); seed++ {
		history, _ := simulate(t, seed, bug{})
		for n := len(history.Commits); n > 0; n -= 1 + n/8 {
			past := history.Commits[:n]
			require.Equal(t, firstWrites(t, state.NewStandby(keys), past), firstWrites(t, standBy(past), past), "seed %d, revision %d", seed, n)
		}
	}
}

// firstWrites gives the results that a new leader's first cycle would change.
func firstWrites(t *testing.T, standby *state.Standby, past []promise.Commit) map[string]string {
	t.Helper()
	all, writes, stored := slices.DeleteFunc(latest(past), func(r mirror.Record) bool { return !r.Exists() }), map[string]string{}, map[string]mirror.Record{}
	for _, r := range all {
		stored[r.Key] = r
	}
	s, stale, err := standby.TakeOver(all, int64(len(past)))
	require.NoError(t, err)
	s.Inherit(stored[keys.Of(records.ClusterStatus)].Value)
	var last records.TokenRecord
	_ = records.Decode(stored[keys.Of(records.LastToken)].Value, &last) // any time will do
	result, err := s.Planner.Cycle(time.UnixMicro(int64(last.Last)).Add(time.Second))
	require.NoError(t, err)

	for _, key := range stale {
		writes[key] = ""
	}
	for page := range result.Pages {
		writes[keys.Page(records.GrantPage, page.PageID)] = string(records.EncodePage(page))
	}
	for page := range result.Jobs.Pages {
		writes[keys.Page(records.TaskPage, page.PageID)] = string(records.EncodeTaskPage(page))
	}
	for page := range result.Routes {
		if key := keys.Routes(page.RoutePageID); len(page.Routes) > 0 {
			writes[key] = string(records.EncodeRoutes(page))
		} else {
			writes[key] = ""
		}
	}
	for name, known := range result.Known {
		if known != nil {
			writes[keys.Named(records.KnownWorker, name)] = string(records.Encode(&records.KnownWorkerRecord{KnownWorker: *known}))
		}
	}
	for name, status := range result.Statuses {
		if status != nil {
			writes[keys.Named(records.SetStatus, name)] = string(records.Encode(&records.SetStatusRecord{SetStatus: *status}))
		}
	}
	maps.DeleteFunc(writes, func(key, value string) bool { return value == string(stored[key].Value) })
	return writes
}
