package check_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/scheduling/check"
)

func TestStep(t *testing.T) {
	type replicas = []check.Replica
	with := func(r check.Replica, change func(*check.Replica)) check.Replica {
		change(&r)
		return r
	}
	primary := check.Replica{Worker: 1, Primary: true, Token: 5, Ready: true, Acknowledged: true}
	standby := check.Replica{Worker: 2, Number: 1, Token: 5, Ready: true, Acknowledged: true}
	successor := check.Replica{Worker: 3, Number: 1, Token: 5}
	promoted := with(standby, func(r *check.Replica) { r.Primary, r.Token = true, 11 })
	demoted := check.Replica{Worker: 1, Demoted: true, Token: 10, Ready: true}
	stopping := with(primary, func(r *check.Replica) { r.Withdrawn = true })
	withdrawn := with(standby, func(r *check.Replica) { r.Withdrawn = true })
	readySuccessor := with(successor, func(r *check.Replica) { r.Ready = true })

	for name, test := range map[string]struct {
		before, after replicas
		want          error
	}{
		"no change":                    {replicas{primary, standby}, replicas{primary, standby}, nil},
		"promotion after a release":    {replicas{standby}, replicas{promoted}, nil},
		"removal after adding":         {replicas{primary, standby, readySuccessor}, replicas{primary, withdrawn, readySuccessor}, nil},
		"same worker twice":            {replicas{primary}, replicas{primary, primary}, check.ErrOnePerWorker},
		"promotion beside a primary":   {replicas{primary, standby}, replicas{primary, promoted}, check.ErrOnePrimary},
		"promotion during a stop":      {replicas{stopping, standby}, replicas{stopping, promoted}, check.ErrOnePrimary},
		"promotion during a demotion":  {replicas{demoted, standby}, replicas{demoted, promoted}, check.ErrOnePrimary},
		"promotion under an old token": {replicas{standby}, replicas{with(promoted, func(r *check.Replica) { r.Token = 10 })}, check.ErrTokensRise},
		"dropped before its release":   {replicas{stopping}, nil, check.ErrReleaseFirst},
		"revived while stopping":       {replicas{stopping}, replicas{primary}, check.ErrReleaseFirst},
		"demotion forgotten":           {replicas{demoted}, replicas{with(demoted, func(r *check.Replica) { r.Demoted = false })}, check.ErrReleaseFirst},
		"removal before adding":        {replicas{primary, standby, successor}, replicas{primary, withdrawn, successor}, check.ErrAddBeforeRemoving},
	} {
		t.Run(name, func(t *testing.T) {
			require.ErrorIs(t, check.Step(check.Change{Before: test.before, After: test.after, Placed: 2, LastToken: 10}), test.want)
		})
	}
}
