package replay_test

import (
	"context"
	"fmt"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/swf"
	"github.com/coordinator/coordinator/scheduling"
	"github.com/coordinator/coordinator/scheduling/replay"
)

func Example() {
	cluster := scheduling.Proposal{Workers: []model.Worker{{Name: "w", Capacity: model.Resources{"cpu": 4 * model.Unit}}}}
	log := []swf.Record{{Submit: 0, RunTime: 600, Processors: 4}, {Submit: 60, RunTime: 600, Processors: 2}}

	workload, _ := replay.FromLog(log, cluster, replay.Options{})
	history, _ := replay.Run(context.Background(), workload, nil)
	report := history.Report()
	fmt.Println(report.Utilisation, "used; the longest wait was", report.Wait.Max)
	// Output: 75.0% used; the longest wait was 9m00s
}
