// Command yunikorn measures YuniKorn's core for the benchmarks in the folder above. It reads workers and jobs as JSON,
// and prints how long it took to place every task, and where. It is a program of its own because the core's state is global.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/apache/yunikorn-core/pkg/entrypoint"
	"github.com/apache/yunikorn-core/pkg/log"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/coordinator/coordinator/model"
)

const (
	managerID = "bench"
	patience  = 5 * time.Minute
)

// Logs, events and health checks are off, since they only cost it time.
var settings = map[string]string{"log.level": "ERROR", "event.trackingEnabled": "false", "health.checkInterval": "0s"}

func main() {
	fanOut := flag.Int("fan-out", 0, "the most children or jobs that a queue has; 0 puts all jobs in one")
	flag.Parse()
	if err := run(*fanOut); err != nil {
		fmt.Fprintln(os.Stderr, "yunikorn:", err)
		os.Exit(1)
	}
}

func run(fanOut int) error {
	var input struct {
		Workers []model.Worker
		Jobs    []model.Job
	}
	if fanOut < 0 || fanOut == 1 {
		return errors.New("-fan-out must be 0, or at least 2")
	} else if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		return fmt.Errorf("read the workers and jobs: %w", err)
	}
	config, queues := arrange(len(input.Jobs), fanOut)
	m, err := newManager(input.Workers, input.Jobs, queues)
	if err != nil {
		return err
	}

	log.UpdateLoggingConfig(settings)
	const manualSchedule, webApp = false, false
	core := entrypoint.StartAllServicesWithParams(manualSchedule, webApp).RMProxy
	registration := &si.RegisterResourceManagerRequest{RmID: managerID, PolicyGroup: managerID, Config: config, ExtraConfig: settings}
	if _, err := core.RegisterResourceManager(registration, m); err != nil {
		return fmt.Errorf("register: %w", err)
	} else if err := m.await(core.UpdateNode(&m.nodes)); err != nil {
		return fmt.Errorf("add the nodes: %w", err)
	}

	runtime.GC()
	began := time.Now()
	if err := m.await(errors.Join(core.UpdateApplication(&m.applications), core.UpdateAllocation(&m.asks))); err != nil {
		return fmt.Errorf("place the tasks: %w", err)
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"took": time.Since(began), "assignments": m.assignments})
}
