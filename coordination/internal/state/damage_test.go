package state_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/internal/audit"
	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/searcher"
	"github.com/coordinator/coordinator/internal/testdamage"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

var stride = flag.Int("stride", 97, "try every `N`th pair of a field and a bad value")

// busyCluster is at rest, and has a record of every kind that a leader plans from.
func busyCluster(t testing.TB) *cluster {
	t.Helper()
	manifests, err := os.ReadFile("testdata/cluster.yaml")
	require.NoError(t, err)
	c := newCluster(t, manifests)
	large := keys.Job(records.JobSpec, model.JobID{User: "ana", Name: "large"})
	late := c.stored[large].Value
	c.remove(large)
	added := model.PartitionID{Set: "plain", Partition: "added"}
	c.encode(keys.Partition(records.PartitionSpec, added), &records.PartitionRecord{Partition: model.Partition{Name: "added", Replicas: 2, Load: 3}})
	c.encode(keys.Partition(records.Pin, added), &records.PinRecord{Worker: "b"})
	c.encode(keys.Named(records.Restriction, "c"), &records.RestrictionRecord{Restriction: model.Restriction{Draining: true, Deadline: start.Add(time.Hour)}})
	c.encode(keys.Named(records.Eviction, "c"), &records.EvictionRecord{Eviction: model.Eviction{Incarnation: 1, TTL: model.Duration(time.Second)}})
	require.NoError(t, c.lead(func() { c.put(large, late) }))
	kinds := map[records.Kind]bool{}
	for key := range c.stored {
		kinds[keys.Parse(key).Kind] = true
	}
	for kind := records.AcceptedSet; kind <= records.ClusterStatus; kind++ {
		require.True(t, kinds[kind], "nothing is under %s", keys.Of(kind))
	}
	return c
}

// survives writes a value under a leader, and under none. After each, leaders have to deal with a worker's death and the passing of time.
func (c *cluster) survives(key string, value []byte) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v\n%s", fault, debug.Stack())
		}
	}()
	if errors.Is(decode(keys.Parse(key), value), records.ErrNewerFormat) {
		return nil // which a leader is right to refuse
	}
	before := allocated()
	for _, led := range []bool{true, false} {
		c := c.clone()
		damage := func() { c.put(key, value) }
		if !led {
			c.standBy()
			damage()
			damage = func() {}
			c.question()
		}
		if err := c.lead(damage, func() { c.remove(keys.Named(records.Registration, "b")) }, func() { c.now = c.now.Add(3 * time.Hour) }); err != nil {
			return err
		} else if err := c.lead(); err != nil {
			return err
		}
	}
	if used := allocated() - before; used > 1<<30 {
		return fmt.Errorf("leaders allocated %d MiB", used>>20)
	}
	return nil
}

// question asks what coordctl can. Any answer will do, but not a panic.
func (c *cluster) question() {
	all := slices.Collect(maps.Values(c.stored))
	audit.Check(keys, all, c.now)
	if s, _, err := state.Load(keys, all, 0); err == nil {
		s.Planner.ExplainWorker("a", c.now)
		s.Planner.ExplainPartition(model.PartitionID{Set: "plain", Partition: "added"}, c.now)
		_, _ = s.Planner.WhatIf(scheduling.Proposal{Without: []scheduling.Loss{{Worker: "b"}}, Brief: true}, c.now, searcher.Within(context.Background(), time.Millisecond))
	}
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func TestNoFieldOfAnyRecordBringsALeaderDown(t *testing.T) {
	c, pairs, tried := busyCluster(t), 0, 0
	for _, key := range slices.Sorted(maps.Keys(c.stored)) {
		for _, damage := range testdamage.All(c.stored[key].Value) {
			if pairs++; pairs%*stride != 0 {
				continue
			} else if err := c.survives(key, []byte(damage.Value())); err != nil {
				t.Errorf("%s: with %v: %v", key, damage, err)
			}
			tried++
		}
	}
	t.Logf("tried %d damaged records", tried)
	require.Greater(t, tried, 50)
}

func TestNoDamageToManyRecordsAtOnceBringsALeaderDown(t *testing.T) {
	sound := busyCluster(t)
	names, damages := slices.Sorted(maps.Keys(sound.stored)), map[string][]testdamage.Damage{}
	for _, key := range names {
		damages[key] = testdamage.All(sound.stored[key].Value)
	}
	for seed := range 5000 / *stride {
		c, random := sound.clone(), rand.New(rand.NewPCG(uint64(seed), 0))
		for _, key := range names {
			if choice, all := random.IntN(8), damages[key]; choice == 0 {
				c.remove(key)
			} else if choice < 4 {
				c.put(key, []byte(all[random.IntN(len(all))].Value()))
			}
		}
		if err := c.survives(keys.Prefix()+"stray", nil); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestFarIndexesAndPagesDoNotBloatALeader(t *testing.T) {
	c := busyCluster(t)
	var groups []string
	for i := range 2000 {
		groups = append(groups, fmt.Sprintf(`{"user":"ana","job":"gone","group":"g%d","attempt":1,"state":"ready","indexes":[999999]}`, i))
	}
	page := model.PageID{Worker: "a", Number: 7}
	c.put(keys.Page(records.TaskReport, page), fmt.Appendf(nil, `{"format":1,"incarnation":1,"holdings":[%s]}`, strings.Join(groups, ",")))
	for worker := range 20 {
		far := model.PageID{Worker: fmt.Sprint("w", worker), Number: 1<<20 - 1}
		c.put(keys.Page(records.TaskPage, far), []byte(`{"format":1,"incarnation":1}`))
	}
	require.NoError(t, c.survives(keys.Page(records.TaskPage, page), fmt.Appendf(nil, `{"format":1,"incarnation":1,"grants":[%s]}`, strings.Join(groups, ","))))
}

func FuzzLeader(f *testing.F) {
	c := busyCluster(f)
	for _, key := range slices.Sorted(maps.Keys(c.stored)) {
		f.Add(strings.TrimPrefix(key, keys.Prefix()), c.stored[key].Value)
	}
	f.Fuzz(func(t *testing.T, path string, value []byte) {
		if strings.HasPrefix(path, "specs/sets/") && regexp.MustCompile(`:\s*\d{5}`).Match(value) {
			t.Skip("a large set is slow by right")
		}
		require.NoError(t, c.survives(keys.Prefix()+path, value))
	})
}
