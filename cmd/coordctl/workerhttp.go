package main

import (
	"errors"
	"net/http"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/coordination/worker/collector"
	"github.com/coordinator/coordinator/internal/listen"
	"github.com/coordinator/coordinator/internal/series"
)

// serveWorker serves --http, if that is set, from a monitor that it gives the worker.
func serveWorker(c *cli.Context, config *worker.Config) (stop func(), err error) {
	site, monitor, routes := command.Site(c), new(worker.Monitor), http.NewServeMux()
	if site.Address != "" {
		config.Monitor = monitor
		routes.Handle("GET /metrics", series.Handler(collector.New(monitor)))
	}
	if stop, err = site.Serve(c.Context, monitor.Ready, routes, config.Logger); errors.Is(err, listen.ErrSettings) {
		return nil, command.Usage(err)
	}
	return stop, err
}
