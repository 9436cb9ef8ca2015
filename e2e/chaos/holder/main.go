// Holder runs workers that do no work, and keeps a ledger of what their held checks say.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/chaos/ledger"
)

const (
	sampleEvery = 10 * time.Millisecond
	usageEvery  = 5 * time.Second
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	var h handler
	err := json.Unmarshal([]byte(os.Args[1]), &h.Settings)
	if err != nil {
		return err
	}
	if h.ledger, err = ledger.Create(); err != nil {
		return err
	}
	log := hclog.New(nil)
	client, err := connect.Dial(connect.Config{Endpoints: h.Endpoints}, log)
	if err != nil {
		return err
	}
	defer client.Close()
	go every(sampleEvery, h.ledger.Sample)
	go every(usageEvery, printUsage)

	log.Info("started")
	workers, ctx := errgroup.WithContext(ctx)
	for _, w := range h.Workers {
		workers.Go(func() error {
			return worker.Run(ctx, worker.Config{
				Client: client, Name: w.Name, Address: w.Address, Labels: w.Labels, Capacity: w.Capacity, Slots: w.Slots, MaxReplicas: w.MaxReplicas,
				TTL: h.TTL, HandoverTimeout: 3 * time.Second, LeaveOnExit: h.LeaveOnExit, Logger: log,
			}, h.handle)
		})
	}
	return workers.Wait()
}

func every(period time.Duration, do func()) {
	for range time.Tick(period) {
		do()
	}
}

func printUsage() {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	_ = json.NewEncoder(os.Stdout).Encode(ledger.Usage{Time: time.Now(), Goroutines: runtime.NumGoroutine(), LiveHeap: int(memory.HeapAlloc)})
}
