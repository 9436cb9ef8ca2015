// Kv is a sharded key-value service, and its client. docs/routing.md shows how to run it.
//
//	kv serve NAME
//	kv put KEY VALUE
//	kv get KEY
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/router"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/examples/kv/client"
	"github.com/coordinator/coordinator/model"
)

const requestTimeout = 30 * time.Second

func main() {
	endpoints := flag.String("endpoints", cmp.Or(os.Getenv("COORD_ENDPOINTS"), connect.DefaultEndpoint), "etcd's `URLs`, separated by commas")
	flag.Parse()
	if err := run(strings.Split(*endpoints, ","), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "kv:", err)
		os.Exit(1)
	}
}

func run(endpoints, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	etcd, err := connect.Dial(connect.Config{Endpoints: endpoints}, hclog.Default())
	if err != nil {
		return err
	}
	defer etcd.Close()
	switch {
	case len(args) == 2 && args[0] == "serve":
		return serve(ctx, etcd, args[1])
	case len(args) == 2 && args[0] == "get", len(args) == 3 && args[0] == "put":
		return request(ctx, etcd, args[0], args[1:])
	default:
		return errors.New("usage: kv [--endpoints URLS] serve NAME | put KEY VALUE | get KEY")
	}
}

// serve listens on a free port of loopback. Clients learn of it from the routes.
func serve(ctx context.Context, etcd *clientv3.Client, name string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s := &server{etcd: etcd}
	web := &http.Server{Handler: s.handler(), ReadTimeout: requestTimeout}
	// Run returns only when the partitions have been handed over, and requests are served until then.
	defer web.Close()
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	failed := make(chan error, 1)
	go func() {
		failed <- web.Serve(listener)
		leave()
	}()
	err = worker.Run(ctx, worker.Config{
		Client: etcd, Name: name, Address: listener.Addr().String(),
		Accepts: model.Accepts{Sets: []string{client.Set}, Jobs: new(false)}, Logger: hclog.Default(),
	}, s.runReplica)
	select {
	case serveErr := <-failed:
		return errors.Join(serveErr, err)
	default:
		return err
	}
}

func request(ctx context.Context, etcd *clientv3.Client, verb string, args []string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	routes, err := router.Open(ctx, router.Config{Client: etcd, Set: client.Set})
	if err != nil {
		return err
	}
	defer routes.Close()
	kv := client.Client{Routes: routes}
	if verb == "put" {
		return kv.Put(ctx, args[0], []byte(args[1]))
	}
	value, err := kv.Get(ctx, args[0])
	if err == nil {
		fmt.Printf("%q\n", value)
	}
	return err
}
