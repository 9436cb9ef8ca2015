// Package embedded runs an etcd member inside the process, and looks after it.
package embedded

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/embed"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
)

// ErrStopped is why a member stops by itself. etcd ends the process on any other fault.
var ErrStopped = errors.New("the embedded etcd has stopped, as it does once its member is removed; " +
	"to bring it back, run 'coordctl member add' and start with an empty data folder")

// A Member is a running etcd.
type Member struct {
	etcd *embed.Etcd
	door *door
	lock *fileutil.LockedFile
	log  hclog.Logger
	pace pace
	// heeded is when etcd's warnings begin to count, or nil while it starts and stops.
	heeded atomic.Pointer[time.Time]

	inside       *bufconn.Listener
	insideServer *grpc.Server

	stopChores context.CancelFunc
	chores     sync.WaitGroup
}

// Endpoints are where clients reach the member.
func (m *Member) Endpoints() (endpoints []string) {
	for _, u := range m.etcd.Config().AdvertiseClientUrls {
		if u.Port() != "0" {
			endpoints = append(endpoints, u.String())
			continue
		}
		for _, listener := range m.etcd.Clients {
			endpoints = append(endpoints, u.Scheme+"://"+listener.Addr().String())
		}
	}
	return endpoints
}

// Stopped is closed when the member has stopped, for whatever reason.
func (m *Member) Stopped() <-chan struct{} { return m.etcd.Server.StopNotify() }

// StepDown hands etcd's leadership to another member, if this one has it, and waits a moment for that.
// Writes that are under way meanwhile may be lost.
func (m *Member) StepDown() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = m.etcd.Server.TryTransferLeadershipOnShutdown() // Close tries again
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}

// Close hands etcd's leadership to another member, if there is one, and stops.
func (m *Member) Close() {
	m.heeded.Store(nil)
	m.stopChores()
	m.chores.Wait()
	if m.insideServer != nil {
		m.insideServer.Stop()
	}
	// Stopping the server first ends the clients' streams, which Close would wait seconds for.
	m.etcd.Server.Stop()
	m.etcd.Close()
	_ = m.lock.Close() // nothing was written to it
}
