package handoff_test

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A primary moves from worker 0 to worker 1. Each step waits for the report on the last.
func Example() {
	target := &handoff.Target{Seats: []balance.Worker{0}, Primary: 0, Workers: present{}}
	var (
		copies []handoff.Copy
		token  model.Token
	)
	settle := func() {
		for !handoff.Settled(copies, target) {
			token++
			copies = handoff.Step(copies, target, token)
			fmt.Print("step ", token, ":")
			for i := range copies {
				c := &copies[i]
				fmt.Print(" worker ", c.Worker, " is ", c.Role(), " and ", c.State(), ".")
				var report *model.Holding
				if c.Active() {
					report = &model.Holding{Terms: model.Terms{Role: c.Role(), Token: c.Token}, State: model.Ready, FollowsRoles: true}
				}
				c.Observe(report, token)
			}
			fmt.Println()
		}
	}
	settle()
	target.Seats[0], target.Primary = 1, 1
	settle()
	// Output:
	// step 1: worker 0 is primary and starting.
	// step 2: worker 0 is primary and ready. worker 1 is standby and starting.
	// step 3: worker 0 is standby and starting. worker 1 is standby and ready.
	// step 4: worker 0 is standby and stopping. worker 1 is primary and starting.
	// step 5: worker 1 is primary and ready.
}

// present is a fleet in which no worker is away.
type present struct{}

func (present) Primaries(balance.Worker) int { return 0 }
func (present) Away(balance.Worker) bool     { return false }
