package replay_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model/swf"
	"github.com/coordinator/coordinator/scheduling/replay"
)

func route(t *testing.T, routing replay.Routing, queues ...string) (string, error) {
	t.Helper()
	records := []swf.Record{
		{RunTime: 1, Processors: 1, User: 1, Group: 1, Queue: 0},
		{RunTime: 1, Processors: 1, User: 2, Group: 1, Queue: 5},
		{RunTime: 1, Processors: 1, User: swf.Unknown, Group: swf.Unknown, Queue: swf.Unknown},
	}
	w, err := replay.FromLog(numbered(records), clusterOf(t, queues...), replay.Options{Routing: routing})
	var routes []string
	for _, j := range w.Jobs {
		routes = append(routes, j.User+":"+j.Queue)
	}
	return strings.Join(routes, " "), err
}

func TestRouting(t *testing.T) {
	type tags = map[string]string
	for _, c := range []struct {
		routing replay.Routing
		queues  []string
		want    string
	}{
		{replay.Routing{}, []string{"{kind: Queue, name: root, users: [u1, u2, unknown]}"}, "u1:root.default u2:root.default"},
		{replay.Routing{}, []string{"{kind: Queue, name: root.a, users: [u1, u2]}", "{kind: Queue, name: root.z.b, users: [u2]}"}, "u1:root.a u2:root.z.b"},
		{
			replay.Routing{},
			[]string{"{kind: Queue, name: root.c, users: [u1]}", "{kind: Queue, name: root.b, users: [u1]}", "{kind: Queue, name: root.a, users: [u1], closed: true}"},
			"u1:root.b u2:root.default",
		},
		{replay.Routing{Names: tags{"u2": "ana"}}, []string{"{kind: Queue, name: root.a, users: [ana]}"}, "u1:root.default ana:root.a"},
		{replay.Routing{By: replay.ByUser}, []string{"{kind: Queue, name: root.a.u2}"}, "u1:root.u1 u2:root.a.u2"},
		{replay.Routing{By: replay.ByUser, Names: tags{"u1": "ana.b"}}, nil, "ana.b:root.ana-b u2:root.u2"},
		{replay.Routing{By: replay.ByGroup}, nil, "u1:root.g1 u2:root.g1"},
		{replay.Routing{By: replay.ByQueue, Send: tags{"q5": "root.a"}}, []string{"{kind: Queue, name: root.a.b}"}, "u1:root.q0 u2:root.a"},
		{replay.Routing{Send: tags{"g1": "root.a", "u2": "root.a.b"}}, []string{"{kind: Queue, name: root.a.b}"}, "u1:root.a u2:root.a.b"},
	} {
		routes, err := route(t, c.routing, c.queues...)
		require.NoError(t, err)
		require.Equal(t, c.want+" unknown:root.default", routes)
	}
	for want, routing := range map[string]replay.Routing{
		`send u1: there is no queue "root.phisics"; did you mean "root.physics"?`: {Send: tags{"u1": "root.phisics"}},
		`send "g2": no job in the log has that`:                                   {Send: tags{"g2": "root.physics"}},
		`rename "g1": no job in the log has that`:                                 {Names: tags{"g1": "ana"}},
		`rename u1: "<b>" must start with a letter`:                               {Names: tags{"u1": "<b>"}},
	} {
		_, err := route(t, routing, "{kind: Queue, name: root.physics}")
		require.ErrorContains(t, err, want)
	}
}
