// Package ledger records what a process's workers hold, in files that are right however the process ends.
package ledger

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/coordinator/coordinator/internal/promise"
)

const (
	// holdsFile has a line for each hold's start, and cellsFile a cell for the last Sample and then one for each line.
	holdsFile = "holds"
	cellsFile = "cells"
	maxHolds  = 1 << 20
	cellSize  = int(unsafe.Sizeof(cell{}))
)

// A cell is in a shared mapping, so that a store costs no system call and still outlives SIGKILL.
type cell struct{ lastHeld, succeeded atomic.Int64 }

// A Ledger is safe for concurrent use.
type Ledger struct {
	mu      sync.Mutex
	holds   *json.Encoder
	sampled *cell
	free    []cell
	open    map[*Entry]bool
}

// Create starts a ledger in the working directory. It lasts as long as the process.
func Create() (*Ledger, error) {
	cells, err := os.Create(cellsFile)
	if err != nil {
		return nil, err
	}
	defer cells.Close()
	if err := cells.Truncate(int64(maxHolds * cellSize)); err != nil {
		return nil, err
	}
	mapped, err := syscall.Mmap(int(cells.Fd()), 0, maxHolds*cellSize, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	holds, err := os.Create(holdsFile)
	all := unsafe.Slice((*cell)(unsafe.Pointer(&mapped[0])), maxHolds)
	return &Ledger{holds: json.NewEncoder(holds), sampled: &all[0], free: all[1:], open: map[*Entry]bool{}}, err
}

// An Entry is one hold. Its methods do nothing if it is nil.
type Entry struct {
	ledger *Ledger
	cell   *cell
	held   func() bool
}

// Open begins a hold, or returns nil if the check says no. The time is taken after the check, so it is never too early.
func (l *Ledger) Open(hold promise.Hold, held func() bool) *Entry {
	if !held() {
		return nil
	}
	hold.From = time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.holds.Encode(hold); err != nil {
		panic(err)
	}
	e := &Entry{ledger: l, cell: &l.free[0], held: held}
	l.free, l.open[e] = l.free[1:], true
	return e
}

// Sample extends every hold whose check still says yes.
func (l *Ledger) Sample() {
	l.mu.Lock()
	defer l.mu.Unlock()
	began := time.Now()
	for e := range l.open {
		e.sample()
	}
	l.sampled.lastHeld.Store(began.UnixNano())
}

// sample takes the time before the check, so it is never too late.
func (e *Entry) sample() {
	if now := time.Now(); e.held() {
		e.cell.lastHeld.Store(now.UnixNano())
	}
}

// Succeed notes that a task's work is done.
func (e *Entry) Succeed() {
	if e != nil {
		e.cell.succeeded.Store(1)
	}
}

// Close samples the hold for the last time.
func (e *Entry) Close() {
	if e == nil {
		return
	}
	e.ledger.mu.Lock()
	defer e.ledger.mu.Unlock()
	e.sample()
	delete(e.ledger.open, e)
}

// Read returns the holds of the process that ran in a folder, and up to when they are complete.
// One that was never seen held again ends when it began.
func Read(dir string) (holds []promise.Hold, sampled time.Time, _ error) {
	lines, err := os.ReadFile(filepath.Join(dir, holdsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, sampled, nil // it has only just started, or was killed then
	} else if err != nil {
		return nil, sampled, err
	}
	cells, err := os.Open(filepath.Join(dir, cellsFile))
	if err != nil {
		return nil, sampled, err
	}
	defer cells.Close()
	var stored struct{ LastHeld, Succeeded int64 }
	err = binary.Read(cells, binary.NativeEndian, &stored)
	sampled = time.Unix(0, stored.LastHeld)
	for line := range bytes.Lines(lines[:bytes.LastIndexByte(lines, '\n')+1]) {
		var hold promise.Hold
		err = errors.Join(err, json.Unmarshal(line, &hold), binary.Read(cells, binary.NativeEndian, &stored))
		hold.To, hold.Succeeded = time.Unix(0, max(stored.LastHeld, hold.From.UnixNano())), stored.Succeeded != 0
		holds = append(holds, hold)
	}
	return holds, sampled, err
}
