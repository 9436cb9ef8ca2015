package e2e_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/router"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/testdamage"
)

var damageRounds = flag.Int("damage-rounds", 1, "damage a cluster's records `N` times over")

// applyEverything applies one of each kind, with the reservations due from now.
func (f fleet) applyEverything() {
	manifests, err := os.ReadFile("../coordination/internal/state/testdata/cluster.yaml")
	require.NoError(f.t, err)
	_, specs, _ := strings.Cut(string(manifests), "- {kind: Pool")
	specs = regexp.MustCompile(`2030-\S+Z`).ReplaceAllStringFunc("- {kind: Pool"+specs, func(text string) string {
		at, err := time.Parse(time.RFC3339, text)
		require.NoError(f.t, err)
		return time.Now().Add(at.Sub(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))).Format(time.RFC3339)
	})
	f.Run(specs, "apply", "--detach", "-f", "-")
}

func TestReadersOutliveDamageToEveryRecord(t *testing.T) {
	f := startFleet(t)
	workers := []*harness.Worker{
		f.join("a", "--address", "a:1", "--label", "zone=a", "--capacity", "cpu=8", "--devices", "gpu=0,1"),
		f.join("b", "--address", "b:1", "--label", "zone=b", "--capacity", "cpu=8"),
	}
	f.applyEverything()
	f.awaitText("get assignments", "booked")
	routes, err := router.Open(t.Context(), router.Config{Client: f.Client, Set: "orders"})
	require.NoError(t, err)
	defer routes.Close()
	f.Coordinators[0].Stop()
	sound, err := f.Client.Get(t.Context(), records.DefaultPrefix, clientv3.WithPrefix())
	require.NoError(t, err)

	for round := range *damageRounds {
		random := rand.New(rand.NewPCG(uint64(round), 0))
		for _, kv := range sound.Kvs {
			value, all := string(kv.Value), testdamage.All(kv.Value)
			if len(all) > 0 && random.IntN(2) == 0 {
				value = all[random.IntN(len(all))].Value()
			}
			// A worker may have deleted its report meanwhile.
			exists := clientv3.Compare(clientv3.CreateRevision(string(kv.Key)), ">", 0)
			_, err := f.Client.Txn(t.Context()).If(exists).Then(clientv3.OpPut(string(kv.Key), value, clientv3.WithIgnoreLease())).Commit()
			require.NoError(t, err)
		}
		for _, command := range []string{
			"status", "get workers", "get partitionsets", "get jobs", "get queues", "get users", "get pools", "get reservations", "get assignments",
			"explain partitionset orders", "explain job ana/etl", "explain job ana/booked", "explain queue root.data",
			"explain reservation ana/nightly", "timeline root.data", "plan --time-limit 100ms",
			"explain partition orders 0", "explain user ana", "explain pool default", "check",
		} {
			result := f.Try("", strings.Fields(command)...)
			require.Contains(t, []int{0, 1}, result.Status, "round %d: %s: %s", round, command, result.Stderr)
			require.NotContains(t, result.Stdout+result.Stderr, "\x1b")
		}
	}
	for _, w := range workers {
		require.NotContains(t, w.Log(), "panic")
	}
}
