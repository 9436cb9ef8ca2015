package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/examples/kv/store"
	"github.com/coordinator/coordinator/model"
)

const maxKeyBytes, maxValueBytes = 1 << 10, 64 << 10

// A server answers for the partitions that its worker is primary of.
type server struct {
	etcd      *clientv3.Client
	primaries sync.Map // of partitions' names to primary
}

type primary struct {
	assignment *worker.Assignment
	shard      *store.Shard
}

// runReplica is the worker's handler. A standby has nothing to do but be ready to take over.
func (s *server) runReplica(ctx context.Context, a *worker.Assignment) error {
	defer s.primaries.Delete(a.Partition)
	changes := a.RoleChanges()
	if err := s.become(ctx, a, a.Role(), a.Token()); err != nil {
		return err
	}
	a.Ready()
	for {
		select {
		case change := <-changes:
			if err := s.become(ctx, a, change.Role, change.Token); err != nil {
				return err
			}
			change.Ack()
		case <-ctx.Done():
			return nil
		}
	}
}

// become fences off earlier primaries before this one serves.
func (s *server) become(ctx context.Context, a *worker.Assignment, role model.Role, token model.Token) error {
	s.primaries.Delete(a.Partition)
	if role != worker.Primary {
		return nil
	}
	shard, err := store.Claim(ctx, s.etcd, a.Partition, token)
	if err == nil {
		s.primaries.Store(a.Partition, primary{a, shard})
	}
	return err
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /kv", s.serveKey)
	mux.HandleFunc("PUT /kv", s.serveKey)
	return mux
}

func (s *server) serveKey(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	key := query.Get("key")
	value, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxValueBytes))
	if err != nil || key == "" || len(key) > maxKeyBytes {
		http.Error(w, "a key has 1 to 1,024 bytes, and a value up to 64 KiB", http.StatusBadRequest)
		return
	}
	found, _ := s.primaries.Load(query.Get("partition"))
	p, ok := found.(primary)
	if !ok || !p.assignment.Held() {
		http.Error(w, "not the partition's primary", http.StatusMisdirectedRequest)
		return
	}

	// The process may be frozen right here, and wake when the partition is another's. The store then refuses.
	var answer []byte
	if r.Method == http.MethodPut {
		err = p.shard.Put(r.Context(), key, value)
	} else {
		answer, err = p.shard.Get(r.Context(), key)
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, store.ErrStale):
		http.Error(w, err.Error(), http.StatusConflict)
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = w.Write(answer) //nolint:gosec // it is sent as plain bytes, never as HTML
	}
}
