package e2e_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// A sign is a line in which a task's command shows that it is alive. All commands append to one file, which orders them.
type sign struct {
	worker, task string
	token        model.Token
	what         string
}

// signing gives a script the means to write signs. It can tick until a file exists.
const signing = `
	sign() { note $COORD_TOKEN $1; }
	tick() { until [ -e "$1" ]; do sign tick; sleep 0.05; done 2>/dev/null; }
	sign start
`

// signs are those of some kinds, or all.
func (s script) signs(kinds ...string) (signs []sign) {
	s.t.Helper()
	for _, note := range s.notes() {
		var next sign
		_, err := fmt.Sscan(note, &next.worker, &next.task, &next.token, &next.what)
		require.NoError(s.t, err, note)
		if len(kinds) == 0 || slices.Contains(kinds, next.what) {
			signs = append(signs, next)
		}
	}
	return signs
}

func (s script) awaitSigns(count int, kind string) []sign {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprint(count, " commands sign ", kind), func() bool { return len(s.signs(kind)) >= count })
	return s.signs(kind)
}

// checkNoTaskRunsTwiceAtOnce requires that once an attempt has started, under a higher token, no earlier one is heard from.
func checkNoTaskRunsTwiceAtOnce(signs []sign) error {
	latest := map[string]sign{}
	for _, s := range signs {
		last := latest[s.task]
		if s.what == "start" && s.token > last.token {
			latest[s.task] = s
		} else if s.what == "start" || s.token != last.token || s.worker != last.worker {
			return fmt.Errorf("%+v came after %+v", s, last)
		}
	}
	return nil
}

// checkEveryTaskFinishes requires that each does so once. A finish may die with its worker, and only then is run again.
func checkEveryTaskFinishes(signs []sign, tasks int, killed ...string) error {
	finished := map[string]sign{}
	for _, s := range signs {
		if before, done := finished[s.task]; done && !slices.Contains(killed, before.worker) {
			return fmt.Errorf("%+v came after %+v", s, before)
		}
		if delete(finished, s.task); s.what == "finish" {
			finished[s.task] = s
		}
	}
	if len(finished) != tasks {
		return fmt.Errorf("%d of %d tasks finished", len(finished), tasks)
	}
	return nil
}

func TestTaskCheckersCatchBadHistories(t *testing.T) {
	start, tick, finish := sign{"a", "g/0", 1, "start"}, sign{"a", "g/0", 1, "tick"}, sign{"a", "g/0", 1, "finish"}
	again, finishAgain := sign{"b", "g/0", 2, "start"}, sign{"b", "g/0", 2, "finish"}
	require.NoError(t, checkNoTaskRunsTwiceAtOnce([]sign{start, tick, again, finishAgain}))
	require.Error(t, checkNoTaskRunsTwiceAtOnce([]sign{start, again, tick, finishAgain}))
	require.Error(t, checkNoTaskRunsTwiceAtOnce([]sign{again, start}))
	require.Error(t, checkNoTaskRunsTwiceAtOnce([]sign{start, start}))

	require.NoError(t, checkEveryTaskFinishes([]sign{start, finish, again, finishAgain}, 1, "a"))
	require.Error(t, checkEveryTaskFinishes([]sign{start, finish, again, finishAgain}, 1))
	require.Error(t, checkEveryTaskFinishes([]sign{start, finish, again}, 1, "a"))
	require.Error(t, checkEveryTaskFinishes([]sign{start, finish}, 2))
}
