package worker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/bell"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
)

const (
	diskInterval = 30 * time.Second
	// Handlers tend to return together, so the disk is read this long after the first has.
	diskDelay = time.Second
)

// self is what the worker's registration says. It outlasts a session.
type self struct {
	onDisk func() map[string][]string
	// changed signals that the registration is to be written again.
	changed bell.Bell

	mu     sync.Mutex
	worker model.Worker
}

func (s *self) get() model.Worker {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.worker
}

func (s *self) update(change func(*model.Worker)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.worker)
	s.changed.Ring()
}

func (s *self) registration() string {
	return string(records.Encode(&records.WorkerRecord{Worker: s.get()}))
}

func (s *self) announceExit(restarting bool) {
	s.update(func(w *model.Worker) { w.Leaving, w.Restarting = true, restarting })
}

// readDisk takes in the program's answer, unless it is invalid.
func (s *self) readDisk() error {
	if s.onDisk == nil {
		return nil
	}
	answer := map[string][]string{}
	for set, partitions := range s.onDisk() {
		if len(partitions) > 0 {
			answer[set] = slices.Compact(slices.Sorted(slices.Values(partitions)))
		}
	}
	next := s.get()
	if maps.EqualFunc(answer, next.OnDisk, slices.Equal) {
		return nil
	}
	next.OnDisk = answer
	if err := next.Validate(); err != nil {
		return err
	}
	// Names grow when they are escaped for JSON.
	if size := len(records.Encode(&records.WorkerRecord{Worker: next})); size > batch.MaxBytes {
		return fmt.Errorf("onDisk: makes a registration of %d bytes; the limit is %d", size, batch.MaxBytes)
	}
	s.update(func(w *model.Worker) { w.OnDisk = answer })
	return nil
}

func (s *session) askDisk() {
	if err := s.self.readDisk(); err != nil {
		s.Logger.Warn("ignoring the list of partitions on disk; the last good one stands", "error", err)
	}
}

// followDisk keeps the registration in line with what is on disk.
func (s *session) followDisk(ctx context.Context) error {
	if s.OnDisk == nil {
		<-ctx.Done()
		return nil
	}
	for {
		select {
		case <-ctx.Done():
		case <-time.After(diskInterval):
		case <-s.slots.handlerReturned:
			retry.Sleep(ctx, diskDelay)
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // the session has ended, and knows why
		}
		s.slots.handlerReturned.Silence()
		s.askDisk()
	}
}
