package main

import (
	"context"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/worker"
)

func offered(t *testing.T, line string) string {
	t.Helper()
	words, _ := splitLine("coordctl " + line)
	found := complete(t.Context(), words[1:])
	if found.files {
		found.add("(files)")
	}
	var all []string
	for _, o := range found.words {
		all = append(all, o.word)
	}
	return strings.Join(all, " ")
}

func TestCompletionOffersWhatCanComeNext(t *testing.T) {
	cluster := coordtest.StartEtcd(t)
	cluster.StartWorkerWith(worker.Config{Name: "w1", Labels: map[string]string{"zone": "a", "rack": "r1"}}, func(context.Context, *worker.Assignment) error { return nil })
	cluster.Apply(`[{kind: PartitionSet, name: orders, partitions: [eu, "it's $HOME", "right\u202eleft"]}, {kind: Queue, name: root.a.b},
		{kind: Job, name: etl, user: bo, groups: [{name: parse}]}]`)
	t.Setenv("COORD_ENDPOINTS", cluster.Endpoints[0])
	for line, want := range map[string]string{
		"unc": "uncordon", "help dr": "drain", "-o json sta": "status", "get --wa": "--watch", "get p": "partitionsets pools", "delete w": "",
		"get -o ": "table json yaml", "get --output=y": "--output=yaml", "completion ": "bash zsh fish", "member re": "replace remove",
		"apply -f ": "(files)", "apply -f a.yaml ": "(files)", "backup ": "(files)", "status ": "",
		"get workers ": "w1", "drain --detach ": "w1", "drain w1 ": "", "get assignments ": "orders bo/etl", "get jobs --queue root.a": "root.a root.a.b",
		"pin orders ": "eu it's $HOME", `pin orders "it`: "it's $HOME", "pin orders eu ": "w1", "delete partition orders eu e": "eu",
		"cancel ": "bo/etl", "cancel job ": "bo/etl", "scale etl ": "parse", "cordon -l zone=a,r": "zone=a,rack=r1",
		"events c": "cluster coordinator", "events a": "", "events partition orders e": "eu", "get sets ": "orders",
		"plan --without ":               "w1 rack=r1 zone=a",
		"--prefix /other/ get workers ": "",
	} {
		require.Equal(t, want, offered(t, line), line)
	}
}

func TestCompletionGivesUpOnASilentEtcd(t *testing.T) {
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	require.Empty(t, offered(t, "--endpoints "+silent.Addr().String()+" --dial-timeout 1h --user ana:x get workers "))
}

func TestBashReadsAnOfferedNameAsText(t *testing.T) {
	const name = "a b'c\"d\\e$(echo f)`echo g`!h*;~{i,j}é#"
	for _, quote := range []string{"", "'", `"`} {
		out, err := exec.CommandContext(t.Context(), "bash", "-c", "printf '%s|' "+quote+quoteForBash(name, quote)+quote).Output()
		require.NoError(t, err)
		require.Equal(t, name+"|", string(out))
	}
}
