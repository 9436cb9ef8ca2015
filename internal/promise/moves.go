package promise

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// checkAddBeforeRemoving requires that a ready replica is told to give way only when another of its number is ready.
// It goes by the reports that the leader had, since a replacement may die at any time.
func checkAddBeforeRemoving(a *archive) error {
	for _, g := range a.withdrawals {
		set := a.sets.at(g.partition.Set, g.view)
		if g.replica.MovingTo == "" || g.replica.Deleted || g.replica.Parked || !set.sound() || a.partitions.at(g.partition, g.view).damaged {
			continue
		}
		ready, replaced := false, false
		for worker, h := range a.readyReplicas(g.partition, g.view) {
			ready, replaced = ready || worker == g.worker, replaced || worker != g.worker && h.Replica == g.replica.Replica
		}
		stopsFirst := !set.value.WarmUp && a.wantsOne(g, set.value.PartitionSet)
		if ready && !replaced && !stopsFirst {
			return fmt.Errorf("%v was withdrawn before %s was ready", g, g.replica.MovingTo)
		}
	}
	return nil
}

func (a *archive) readyReplicas(id model.PartitionID, revision int64) map[string]model.Holding {
	ready := map[string]model.Holding{}
	for page := range a.reports {
		report := a.reports.at(page, revision).value
		if report == nil {
			continue
		}
		for _, h := range report.Holdings {
			if h.ID() == id && h.State == model.Ready {
				ready[page.Worker] = h
			}
		}
	}
	return ready
}

func (a *archive) wantsOne(g *grant, set model.PartitionSet) bool {
	var partition model.Partition
	if added := a.partitions.at(g.partition, g.view).value; added != nil {
		partition = *added
	} else if i, listed := set.Partitions.Number(g.partition.Partition); listed {
		partition = set.Partitions.At(i)
	}
	return set.ReplicasOf(partition) == 1
}
