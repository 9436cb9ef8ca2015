package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
)

func statusCommand() *cli.Command {
	return &cli.Command{Name: "status", Usage: "show the leader, and whatever needs attention", Action: status}
}

const maxWaitingShown = 20

var troubleLabels = map[model.ReservationState]string{model.AtRisk: "At risk:", model.Dropped: "Dropped:"}

func status(c *cli.Context) error {
	if c.Args().Present() {
		return usage(c)
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		s, err := cluster.Status(ctx)
		if err != nil {
			return err
		}
		storage, err := storageIfAllowed(ctx, cluster)
		if err != nil {
			return err
		}
		if wantsJSON(c) {
			return printJSON(struct {
				admin.Status
				Etcd *admin.Storage `json:"etcd,omitempty"`
			}{s, storage})
		}
		rows := [][]string{
			{"Leader:", cmp.Or(s.Leader, "none; no coordinator is running")},
			{"Standbys:", strings.Join(s.Standbys, ", ")},
			{"Workers:", itoa(s.Workers)},
			{"Partition sets:", itoa(s.PartitionSets)},
			{"Replicas:", describeCounts(s.Replicas)},
			{"Jobs:", itoa(s.Jobs)},
			{"Tasks:", admin.DescribeTasks(s.Tasks)},
			{"Reservations:", itoa(s.Reservations)},
			{"Settled:", yesOrNo(s.Settled)},
		}
		rows = append(rows, storageRows(storage)...)
		if s.Restoring != "" {
			rows = append(rows, []string{"Restoring:", s.Restoring})
		}
		if s.Paused {
			rows = append(rows, []string{"Paused:", "no voluntary move starts until 'coordctl resume'"})
		}
		if s.Recovering {
			rows = append(rows, []string{"Recovering:", "many workers vanished at once; their replicas are being made again a few at a time"})
		}
		for _, w := range s.Waiting[:min(len(s.Waiting), maxWaitingShown)] {
			rows = append(rows, []string{"Waiting:", strings.TrimPrefix(w.String(), "set ")})
		}
		if more := len(s.Waiting) - maxWaitingShown; more > 0 {
			rows = append(rows, []string{"Waiting:", itoa(more) + " more; see 'coordctl get partitionsets' and 'coordctl get jobs'"})
		}
		for _, t := range s.Troubles[:min(len(s.Troubles), maxWaitingShown)] {
			rows = append(rows, []string{troubleLabels[t.State], "reservation " + t.Reservation + ": " + t.Reason})
		}
		if more := len(s.Troubles) - maxWaitingShown; more > 0 {
			rows = append(rows, []string{"Reservations:", itoa(more) + " more are at risk or dropped; see 'coordctl get reservations'"})
		}
		for _, p := range s.Problems {
			rows = append(rows, []string{"Problem:", p.Key + ": " + p.Error})
		}
		return printRows(rows)
	})
}

// storageIfAllowed is nil for a user that etcd will not tell. Some versions tell only root.
func storageIfAllowed(ctx context.Context, cluster *admin.Client) (*admin.Storage, error) {
	storage, err := cluster.Storage(ctx)
	if retry.Denied(err) {
		return nil, nil
	}
	return &storage, err
}

func storageRows(storage *admin.Storage) [][]string {
	if storage == nil {
		return nil
	}
	rows := [][]string{{"etcd:", storage.String()}}
	for _, warning := range storage.Warnings {
		rows = append(rows, []string{"Warning:", warning.Text})
	}
	return rows
}

func describeCounts(r model.Counts) string {
	return fmt.Sprintf("%d ready, %d starting, %d stopping, %d moving, %d failing, %d stuck, %d parked, %d unplaced",
		r.Ready, r.Starting, r.Stopping, r.Moving, r.Failing, r.Stuck, r.Parked, r.Unplaced)
}

func yesOrNo(yes bool) string { return map[bool]string{true: "yes", false: "no"}[yes] }
