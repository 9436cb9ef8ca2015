package worker_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

func TestExitSaysWhetherTheWorkerWillBeBack(t *testing.T) {
	for name, test := range map[string]struct {
		config     worker.Config
		cause      error
		restarting bool
	}{
		"by default":  {restarting: true},
		"ErrLeaving":  {cause: fmt.Errorf("scaling in: %w", worker.ErrLeaving)},
		"LeaveOnExit": {config: worker.Config{LeaveOnExit: true}},
	} {
		t.Run(name, func(t *testing.T) {
			p := startPuppet(t, test.config, serve)
			// The worker waits for a handover only while there is a candidate to lead it.
			_, err := p.Client.Put(t.Context(), "/coordinator/election/1", `{"format":1,"name":"c"}`)
			require.NoError(t, err)
			g := primary("0", 1)
			p.grant(g)
			p.exit(test.cause)
			require.Equal(t, test.restarting, p.awaitRegistration(func(w model.Worker) bool { return w.Leaving }).Restarting)

			g.Withdrawn, g.Parked = 2, test.restarting
			p.write(g)
			require.ErrorIs(t, receive(t, receive(t, p.runs).stopped), worker.ErrShutdown)
		})
	}
}

type onDisk = map[string][]string

func TestRegistrationFollowsTheDisk(t *testing.T) {
	answers := make(chan onDisk, 1)
	latest := onDisk{"s": {"b", "a", "a"}, "empty": nil}
	config := worker.Config{OnDisk: func() onDisk {
		select {
		case latest = <-answers:
		default:
		}
		return latest
	}}
	p := startPuppet(t, config, func(context.Context, *worker.Assignment) error { return errors.New("returning") })
	first := p.registration()
	require.Equal(t, first.Created, first.Modified)
	require.JSONEq(t, `{"format":1,"name":"w","onDisk":{"s":["a","b"]}}`, string(first.Value))

	// Each answer is taken before the next can be given, so the last shows that the others were dealt with.
	p.grant(primary("0", 1))
	answers <- onDisk{"s": {"a", "b"}}
	answers <- onDisk{"not/a/set": {"a"}}
	answers <- onDisk{"s": {"c"}}
	require.Equal(t, onDisk{"s": {"c"}}, p.awaitRegistration(func(w model.Worker) bool { return len(w.OnDisk["s"]) != 2 }).OnDisk)
	got, err := p.Client.Get(t.Context(), first.Key)
	require.NoError(t, err)
	require.EqualValues(t, 2, got.Kvs[0].Version)
}

func TestBadListOfPartitionsOnDiskIsRefusedAtTheStart(t *testing.T) {
	many := func(n int, filler string) (partitions []string) {
		for i := range n {
			partitions = append(partitions, fmt.Sprint(i, strings.Repeat(filler, 200)))
		}
		return partitions
	}
	for want, answer := range map[string]onDisk{
		"onDisk: a set's name":          {"a/b": {"0"}},
		"onDisk.s.0: must not be empty": {"s": {""}},
		"onDisk: takes":                 {"s": many(6000, "x")},
		"onDisk: makes a registration":  {"s": many(4000, `"`)},
	} {
		config := worker.Config{Client: &clientv3.Client{}, Name: "w", OnDisk: func() onDisk { return answer }}
		require.ErrorContains(t, worker.Run(t.Context(), config, serve), want)
	}
}
