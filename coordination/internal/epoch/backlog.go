package epoch

import "time"

const (
	// So many writes go along with any commit.
	fewWrites = 32
	// More wait until no page has been written for burstQuiet, or for burstPatience at most.
	burstQuiet    = 50 * time.Millisecond
	burstPatience = time.Second
)

// A backlog holds the writes that nothing rests on, while grants are going out. In a burst of small jobs they
// would be most of etcd's work, and many are out of date before it ends.
type backlog struct {
	encoders  map[string]func() []byte // by key
	since     time.Time
	lastPages time.Time
}

// putSoon is put for a write that may wait.
func (r *results) putSoon(key string, encode func() []byte) {
	if _, staged := r.latest[key]; staged {
		r.latest[key] = -1
	}
	delete(r.stale, key)
	r.backlog.encoders[key] = encode
}

// catchUp stages the backlog, or returns when to ask again.
func (r *results) catchUp(now time.Time, pages int) (due time.Time) {
	b := &r.backlog
	if pages > 0 {
		b.lastPages = now
	}
	if b.since.IsZero() {
		b.since = now
	}
	if due = b.lastPages.Add(burstQuiet); len(b.encoders) > fewWrites && now.Before(due) && now.Sub(b.since) < burstPatience {
		return due
	}
	encoders := b.encoders
	b.encoders, b.since = map[string]func() []byte{}, time.Time{}
	for key, encode := range encoders {
		r.put(key, encode())
	}
	return time.Time{}
}
