package install_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/harness"
)

const (
	coordinators = "StatefulSet/coordinator"
	stores       = "StatefulSet/store"
	batches      = "Deployment/batch"
)

func testKubernetes(t *testing.T, programs string) {
	t.Parallel()
	k := newKubelet(t, programs)
	checkObjectsAgree(k)

	// Nothing orders the pods' starts, so workers come first, and the coordinators one by one.
	storePods := []*pod{k.pod(stores, "store-0").start(), k.pod(stores, "store-1").start()}
	members := []*pod{k.pod(coordinators, "coordinator-0").start()}
	for _, p := range append(members, storePods...) {
		p.await(p.Liveness)
		require.Equal(t, http.StatusServiceUnavailable, p.get(p.Readiness), "%s has no majority of etcd", p.name)
	}
	members = append(members, k.pod(coordinators, "coordinator-1").start(), k.pod(coordinators, "coordinator-2").start())
	awaitReady(append(members, storePods...)...)
	for range 2 { // as each apply does
		k.run(`"$@"`, k.pod("Job/roles", "roles").Command...)
	}

	var endpoints []string
	for _, member := range members {
		endpoints = append(endpoints, "https://"+k.address(member.host, "2379"))
	}
	ops := k.as("ops", endpoints)
	ops.run(`echo '[{kind: PartitionSet, name: orders, partitions: 4, replicas: 2, grace: 2m}, {kind: PartitionSet, name: feeds, partitions: 2, pool: batch}]' |
		coordctl apply -f - && coordctl wait partitionset orders --timeout 1m`)
	checkFleetsAreConfined(k.as("store", endpoints))
	checkWhoMayLook(members[0])
	checkWhoMayLook(storePods[0])
	checkAnUpdateOfTheStatefulSet(k, ops, storePods)
	checkAnUpdateOfTheDeployment(k, ops)

	before := assignments(ops)
	for _, member := range slices.Backward(members) {
		member.stop()
		awaitReady(member.start())
	}
	require.Equal(t, places(before), places(assignments(ops)), "an update of the coordinators moves nothing")
}

func (s shell) as(account string, endpoints []string) shell {
	return s.with("COORD_ENDPOINTS="+strings.Join(endpoints, ","), "COORD_DIAL_TIMEOUT=1m", "COORD_COMMAND_TIMEOUT=1m",
		"COORD_CACERT=tls/ca.pem", "COORD_CERT=tls/"+account+".pem", "COORD_KEY=tls/"+account+".key")
}

// checkObjectsAgree holds what only a real cluster would otherwise show.
func checkObjectsAgree(k kubelet) {
	for _, owner := range []string{coordinators, stores, batches} {
		o := k.objects[owner]
		own := o.Spec.Template.Metadata.Labels
		require.Equal(k.t, own, o.Spec.Selector.MatchLabels, owner)
		budget := k.objects["PodDisruptionBudget/"+o.Metadata.Name].Spec
		require.Equal(k.t, own, budget.Selector.MatchLabels, owner)
		require.Equal(k.t, 1, budget.MaxUnavailable, owner)
		if owner != coordinators {
			require.Greater(k.t, time.Duration(o.Spec.Template.Spec.GraceSeconds)*time.Second, longestExit, owner)
		}
		if owner != batches {
			service := k.objects["Service/"+o.Spec.ServiceName].Spec
			require.Equal(k.t, own["app"], service.Selector.App, owner)
			require.True(k.t, service.ClusterIP == "None" && service.PublishNotReady, "the pods of %s need names before they are ready", owner)
			require.Equal(k.t, "Parallel", o.Spec.PodManagementPolicy, owner)
		}
	}
	require.Equal(k.t, 3, k.objects[coordinators].Spec.Replicas)
}

const longestExit = worker.DefaultHandoverTimeout + worker.DefaultStopTimeout + time.Second

func checkFleetsAreConfined(store shell) {
	for _, line := range []string{"get partitionsets", "worker --name batch-1", "worker --name storey-1"} {
		result := store.try("coordctl " + line)
		require.Equal(store.t, 1, result.Status, line)
		require.Contains(store.t, result.Stderr, `"store" has the role fleet`, line)
	}
}

func checkWhoMayLook(p *pod) {
	metrics := p.Readiness
	metrics.Get.Path = "/metrics"
	as := func(name string) int {
		pair, err := tls.LoadX509KeyPair(filepath.Join(p.dir, name+".pem"), filepath.Join(p.dir, name+".key"))
		require.NoError(p.t, err)
		return p.get(metrics, pair)
	}
	require.Equal(p.t, http.StatusOK, as("tls/viewers/viewer"))
	require.Equal(p.t, http.StatusForbidden, as("tls/store"))
	require.Equal(p.t, http.StatusForbidden, p.get(metrics))
}

// startSlow holds each of the pod's commands back until the file gates/POD/PARTITION exists.
func (p *pod) startSlow() *pod {
	at := slices.Index(p.Command, "--") + 1
	p.Command = slices.Insert(p.Command, at, "sh", "-c", `until [ -e "gates/$COORD_WORKER/$COORD_PARTITION" ]; do sleep 0.05; done; exec "$@"`, "sh")
	return p.start()
}

// checkReadiness lets a slow pod's replicas load one at a time.
func checkReadiness(p *pod, ops shell, replicas int) {
	var own []assignment
	await := func(ready int) {
		harness.Eventually(p.t, fmt.Sprintf("%d of the %d replicas of %s are ready", ready, replicas, p.name), func() bool {
			own = slices.DeleteFunc(assignments(ops), func(a assignment) bool { return a.Worker != p.name })
			return len(own) == replicas && len(slices.DeleteFunc(slices.Clone(own), func(a assignment) bool { return a.State != "ready" })) == ready
		})
	}
	p.await(p.Liveness)
	for loaded := range replicas {
		require.Equal(p.t, http.StatusServiceUnavailable, p.get(p.Readiness), "%s has loaded %d", p.name, loaded)
		await(loaded)
		require.Equal(p.t, http.StatusServiceUnavailable, p.get(p.Readiness), "%s has loaded %d", p.name, loaded)
		next := own[slices.IndexFunc(own, func(a assignment) bool { return a.State != "ready" })]
		p.write(filepath.Join("gates", p.name, next.Partition), "")
	}
	awaitReady(p)
	await(replicas)
}

func checkAnUpdateOfTheStatefulSet(k kubelet, ops shell, pods []*pod) {
	before := assignments(ops)
	for _, old := range slices.Backward(pods) {
		old.stop()
		primaries := slices.DeleteFunc(assignments(ops), func(a assignment) bool { return a.Role != "primary" || a.Worker == old.name })
		require.Len(k.t, primaries, 4, "%s has handed over", old.name)
		checkReadiness(k.pod(stores, old.name).startSlow(), ops, 4)
	}
	require.Equal(k.t, places(before), places(assignments(ops)))
}

func checkAnUpdateOfTheDeployment(k kubelet, ops shell) {
	old := k.pod(batches, "batch-5d8f7-x2k4q").startSlow()
	checkReadiness(old, ops, 2)
	awaitReady(k.pod(batches, "batch-66c9b-m7wzt").start())
	old.stop()
	ops.run(`echo '{kind: Job, name: etl, groups: [{name: parse, count: 3, pools: [batch], resources: {cpu: 500m}}]}' | coordctl apply -f -
		coordctl wait job etl --timeout 1m && coordctl wait --timeout 1m`)
	require.Subset(k.t, places(assignments(ops)), []string{"feeds/0 on batch-66c9b-m7wzt", "feeds/1 on batch-66c9b-m7wzt"})
	require.NotContains(k.t, ops.run("coordctl get workers"), old.name, "it is not awaited")
}

type assignment struct{ Worker, Set, Partition, Role, State string }

func assignments(ops shell) (all []assignment) {
	require.NoError(ops.t, json.Unmarshal([]byte(ops.run("coordctl get assignments -o json")), &all))
	return all
}

func places(all []assignment) (places []string) {
	for _, a := range all {
		places = append(places, a.Set+"/"+a.Partition+" on "+a.Worker)
	}
	return slices.Sorted(slices.Values(places))
}
