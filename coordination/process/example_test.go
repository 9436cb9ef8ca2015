//go:build unix

package process_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/coordination/process"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

func TestMain(m *testing.M) {
	process.RunWatchdog()
	os.Exit(m.Run())
}

func Example() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	quiet := hclog.NewNullLogger()
	supervisor := example.Must(process.New(process.Config{Command: []string{"sh", "-c", `echo "$COORD_WORKER runs $COORD_JOB"`}, Logger: quiet}))
	config := worker.Config{Client: cluster.Etcd(), Name: "shell", Pool: "scripts", OnRenewal: supervisor.OnRenewal, Logger: quiet}
	running, leave := context.WithCancel(ctx)
	left := make(chan error)
	go func() { left <- worker.Run(running, config, supervisor.Handle) }()

	job := model.Job{User: "ana", Name: "etl", Groups: []model.Group{{Name: "parse", Pools: []string{"scripts"}}}}
	example.Must(cluster.Submit(ctx, job))
	fmt.Println(example.Must(cluster.WaitForJob(ctx, job.ID())).State)
	leave()
	example.Check(<-left)
	// Output:
	// shell runs etl
	// succeeded
}
