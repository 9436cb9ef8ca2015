package chaos_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/chaos/ledger"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/model"
)

// Each trial has the primary go from a suspect worker to another. With the bug the checker must object, and without it must not.
func TestPlantedBugsAreCaught(t *testing.T) {
	for name, trial := range map[string]struct {
		bug     ledger.Bug
		disturb func(r *rig, suspect *node) (heal func())
	}{
		"paused":  {ledger.IgnoresHeld, func(_ *rig, n *node) func() { return pause(&fault{target: target{nodes: []*node{n}}}) }},
		"demoted": {ledger.AcksEarly, func(r *rig, _ *node) func() { r.Run("", "pin", "s", "0", "heir"); return func() {} }},
	} {
		for _, bug := range []ledger.Bug{"", trial.bug} {
			t.Run(name+" "+string(bug), func(t *testing.T) {
				t.Parallel()
				r := startRig(t, harness.Options{Coordinators: 1})
				suspect := r.addHolder(ledger.Settings{Workers: []model.Worker{{Name: "suspect"}}, FollowRoles: true, Bug: bug})
				r.Apply("s", 1, 2)
				r.Settle(1)
				heir := r.addHolder(ledger.Settings{Workers: []model.Worker{{Name: "heir"}}, FollowRoles: true})
				r.Settle(2)

				heal := trial.disturb(r, suspect)
				harness.Eventually(t, "the heir is primary", func() bool {
					holds, _, err := ledger.Read(heir.process().Dir())
					return err == nil && slices.ContainsFunc(holds, func(h promise.Hold) bool { return h.Role == model.Primary })
				})
				heal()

				if err := promise.Check(r.history()); bug == "" {
					require.NoError(t, err)
				} else {
					require.ErrorIs(t, err, promise.OnePrimary)
				}
			})
		}
	}
}
