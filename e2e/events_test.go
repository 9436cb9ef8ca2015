package e2e_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

func TestEventsAndTheJSONLogSayTheSame(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{Coordinators: 1, Flags: []string{"--log-level", "debug", "--log-format", "json"}})
	follower := harness.Start(t, "follower", "coordctl", "events", "--follow", "-o", "json", "--endpoints", c.Endpoints[0])
	c.StartWorker("a", steadyTTL...)
	c.Apply("orders", 6, 1)
	c.Settle(1)
	c.StartWorker("b", steadyTTL...)
	c.Settle(2)

	var events []model.Event
	require.NoError(t, json.Unmarshal([]byte(c.Run("", "events", "--since", "1h", "-o", "json")), &events))
	last := events[len(events)-1]
	require.Contains(t, last.Message, "because worker b joined")
	require.Contains(t, c.Run("", "events", "worker", "b", "--last", "1"), last.Message)
	require.NotContains(t, c.Run("", "events", "worker", "b"), "elected")
	require.Contains(t, c.Run("", "events", "coordinator"), "elected")
	require.NotContains(t, c.Run("", "events", "coordinator"), "joined")
	require.Contains(t, c.Run("", "events", "set", "orders"), last.Message)
	moved := last.Objects[slices.IndexFunc(last.Objects, func(r model.Ref) bool { return r.Kind == model.KindPartition })].Name
	require.Contains(t, c.Run("", "events", "partition", moved), last.Message)
	require.Contains(t, c.Run("", "explain", "partition", moved), "because worker b joined")
	require.JSONEq(t, "[]", c.Run("", "events", "partition", "orders", "6", "-o", "json"))
	require.JSONEq(t, "[]", c.Run("", "events", "job", "gone", "-o", "json"))
	harness.Eventually(t, "the follower has every event", func() bool { return strings.Count(follower.Output(), "\n") == len(events) })

	c.Coordinators[0].Stop()
	var logged, modules []string
	for line := range strings.Lines(c.Coordinators[0].Log()) {
		var entry struct {
			Message string `json:"@message"`
			Module  string `json:"@module"`
			Action  string `json:"action"`
		}
		require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
		if modules = append(modules, entry.Module); entry.Action != "" && entry.Module == "coordinator" {
			logged = append(logged, entry.Message)
		}
	}
	require.Contains(t, modules, "coordinator.etcd")
	require.Len(t, logged, len(events))
	for i, e := range events {
		require.Equal(t, e.Message, logged[i])
	}
}

func TestEventsRefusesWrongUsage(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"--since yesterday", "--since -5m", "--last 0", "--after -1", "assignments", "worker a b", "partition orders", "--log-format xml"} {
		result := harness.Coordctl(t, "", append([]string{"events"}, strings.Fields(line)...)...)
		require.Equal(t, 2, result.Status, line)
	}
	result := harness.Coordctl(t, "", "events", "--last", "0", "--log-format", "json")
	require.True(t, json.Valid([]byte(result.Stderr)), result.Stderr)
}

func TestExplainSaysWhatBecameOfWhatHasGone(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{Coordinators: 1})
	a := c.StartWorker("a", "--ttl", "2s")
	c.Apply("orders", 2, 1)
	c.Settle(1)
	explain := func(kind, name string) string {
		result := harness.Coordctl(t, "", "explain", kind, name, "--endpoints", c.Endpoints[0])
		return result.Stderr
	}
	require.Contains(t, explain("set", "ordres"), `not found; did you mean "orders"?`)
	c.Run("", "delete", "set", "orders")
	a.Kill()
	harness.Eventually(t, "explain tells of both ends", func() bool {
		return strings.Contains(explain("set", "orders"), "not found; the history last has it at") && strings.Contains(explain("worker", "a"), ": worker a was lost")
	})
}
