package worker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// One reading of a gang's peers serves all its tasks on the worker for this long.
const peersFreshness = time.Second

// Peers are the addresses of the workers that a gang's tasks were last granted to. They never change.
type Peers struct{ byGroup map[string][]string }

// Groups names, in order, those that have tasks placed. There are none if no worker has an address.
func (p *Peers) Groups() []string { return slices.Sorted(maps.Keys(p.byGroup)) }

// Of gives a group's addresses by index. One is empty if its task has no place yet, or its worker no address.
func (p *Peers) Of(group string) []string { return slices.Clone(p.byGroup[group]) }

// Peers reads where the tasks of a gang are, trying until the context ends. Call it again to find a
// task that was placed anew. Tasks that ask together get the same answer, which is no older than
// their grants. A replica, or a task that is not a gang's, has no peers.
func (a *Assignment) Peers(ctx context.Context) (*Peers, error) {
	t, isTask := a.owner.(*task)
	if !isTask || !t.grant.Gang {
		return &Peers{}, nil
	}
	reading := t.peers.since(a.started, gang{t.grant.JobID, t.grant.Run})
	select {
	case <-reading.done:
		return reading.peers, reading.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

type gang struct {
	model.JobID
	run model.Incarnation
}

type peerReading struct {
	began time.Time
	done  chan struct{}
	peers *Peers
	err   error
}

// A peerReader reads once for all the tasks that start together.
type peerReader struct {
	config Config
	life   context.Context //nolint:containedctx // a reading outlives the task that began it, and ends with Run

	mu     sync.Mutex
	latest map[gang]*peerReading
}

// since returns a reading that began after some time, and is under way or fresh.
func (r *peerReader) since(earliest time.Time, g gang) *peerReading {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reading := r.latest[g]; reading != nil && reading.began.After(earliest) {
		return reading
	}
	reading := &peerReading{began: time.Now(), done: make(chan struct{})}
	r.latest[g] = reading
	go func() {
		defer close(reading.done)
		if reading.peers, reading.err = r.read(g); reading.err != nil {
			reading.err = fmt.Errorf("find the peers of job %s: %w", g.JobID, reading.err)
		}
		time.AfterFunc(peersFreshness, func() { r.drop(g, reading) })
	}()
	return reading
}

func (r *peerReader) drop(g gang, reading *peerReading) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest[g] == reading {
		delete(r.latest, g)
	}
}

func (r *peerReader) read(g gang) (*Peers, error) {
	keys := records.Under(r.config.Prefix)
	blocks, _, err := mirror.Load(r.life, mirror.Config{Client: r.config.Client, Key: keys.Blocks(records.Peers, g.JobID), Logger: r.config.Logger})
	if err != nil {
		return nil, err
	}
	peers := &Peers{byGroup: map[string][]string{}}
	for _, stored := range blocks {
		key := keys.Parse(stored.Key)
		first := key.Page * model.BlockSize
		if key.Kind != records.Peers || first >= model.MaxTasksPerJob {
			continue
		}
		var block records.PeersRecord
		if err := records.Decode(stored.Value, &block); err != nil {
			return nil, fmt.Errorf("%s: %w", stored.Key, err)
		} else if block.Run == g.run {
			addresses := peers.byGroup[key.Group]
			addresses = append(addresses, make([]string, max(0, first+len(block.Addresses)-len(addresses)))...)
			copy(addresses[first:], block.Addresses)
			peers.byGroup[key.Group] = addresses
		}
	}
	return peers, nil
}
