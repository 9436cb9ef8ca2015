package backup

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/state"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A cargo is what is to be restored of a backup.
type cargo struct {
	Restored
	options Options
	// old has the backup's records, and from their keys.
	old  map[string]mirror.Record
	from records.Keys
	now  time.Time

	specs    []*spec
	progress map[model.JobID][]mirror.Record
	token    model.Token
	booked   bool
}

// A spec is one as the leader last acted on it, or a damaged one for which nothing stands in.
type spec struct {
	mirror.Record
	key records.Key
	// path is the key without the prefix.
	path string
	// age is the old revision that places it among the others, and rank orders those of one age.
	age  int64
	rank int

	job         *records.JobRecord
	request     *model.Request
	booking     *model.ReservationStatus
	incarnation model.Incarnation // a set's
	closed      bool              // a queue's
	damaged     bool
}

func unpack(file *File, options Options, now time.Time) (*cargo, error) {
	c := &cargo{options: options, old: map[string]mirror.Record{}, from: records.Under(file.Prefix), now: now, progress: map[model.JobID][]mirror.Record{}}
	c.Wait = max(file.longestTTL, model.Duration(lease.DefaultTTL)) // a worker may have joined since
	for _, r := range file.Records {
		if err := c.take(r); err != nil {
			return nil, err
		}
	}
	if options.Wait != nil {
		c.Wait = model.Duration(*options.Wait)
	}
	c.Wait = min(c.Wait, model.MaxDuration)
	// Tokens follow the clock, and rise no faster than it when they are ahead of it.
	c.token = max(c.token, model.Token(file.Taken.UnixMicro())) + model.Token(max(0, now.Sub(file.Taken).Microseconds()))
	c.token = max(c.token, options.TokensAbove)
	if err := (records.TokenRecord{Last: c.token}).Validate(); err != nil {
		return nil, err
	}
	return c, c.resolve(file)
}

// take notes what a record says of tokens and of leases.
func (c *cargo) take(r mirror.Record) error {
	key := c.from.Parse(r.Key)
	if err := records.RefuseNewer(r.Key, r.Value); err != nil {
		// Reports and registrations are not restored, whatever their format.
		if key.Kind.IsResult() || (key.Kind.IsSpec() || key.Kind == records.Unknown) && !c.options.SkipNewer {
			return err
		} else if key.Kind == records.Unknown {
			c.Skipped = append(c.Skipped, r.Key)
		}
	}
	c.old[r.Key] = r
	switch key.Kind {
	case records.LastToken:
		c.token = max(c.token, tokenIn(r.Value))
	case records.GrantPage:
		page, _ := records.DecodePage(key, r.Value) // it matters only if the last token is damaged
		c.token = max(c.token, page.Token)
	case records.TaskPage:
		page, _ := records.DecodeTaskPage(key, r.Value)
		c.token = max(c.token, page.Token)
	case records.Progress:
		c.progress[key.JobID()] = append(c.progress[key.JobID()], r)
	case records.Eviction:
		if eviction := (records.EvictionRecord{}); records.Decode(r.Value, &eviction) == nil {
			c.Wait = max(c.Wait, eviction.TTL)
		}
	case records.Restore:
		if marker := records.DecodeRestore(r.Value); marker.Partial() {
			return records.ErrRestoring
		} else if marker != nil {
			c.Wait = max(c.Wait, marker.Wait)
		}
	default:
	}
	return nil
}

func tokenIn(value []byte) model.Token {
	var token records.TokenRecord
	if records.Decode(value, &token) != nil {
		return 0
	}
	return token.Last
}

// resolve finds the specs that a leader would act on.
func (c *cargo) resolve(file *File) error {
	loaded, _, err := state.Load(c.from, file.Records, file.Revision)
	if err != nil {
		return fmt.Errorf("read the backup's records: %w", err)
	}
	good := accepted{sets: loaded.TakeAccepted(), jobs: loaded.TakeAcceptedJobs(), limits: loaded.TakeAcceptedLimits()}
	for _, r := range file.Records {
		s := &spec{Record: r, key: c.from.Parse(r.Key), path: strings.TrimPrefix(r.Key, c.from.Prefix()), age: r.Created}
		if !isLasting(s.key.Kind) {
			continue
		}
		s.damaged = loaded.Modified(r.Key) == 0
		switch usable := c.open(s, good); {
		case s.damaged && usable:
			s.damaged, c.Mended = false, append(c.Mended, r.Key)
		case s.damaged && cmp.Or(records.RefuseNewer(r.Key, r.Value), batch.Check(r.Value)) != nil:
			c.Skipped = append(c.Skipped, r.Key)
			continue
		}
		c.count(s.key.Kind)
		c.specs = append(c.specs, s)
	}
	slices.SortStableFunc(c.specs, func(x, y *spec) int { return cmp.Or(cmp.Compare(x.age, y.age), cmp.Compare(x.rank, y.rank)) })
	return nil
}

// accepted has the last good spec of each object for which the leader keeps one.
type accepted struct {
	sets   map[string]*records.SetRecord
	jobs   map[model.JobID][]byte
	limits map[string][]byte
}

// open fills in a spec from its last good value, and reports whether there is one.
func (c *cargo) open(s *spec, good accepted) bool {
	switch s.key.Kind {
	case records.SetSpec:
		set := good.sets[s.key.Name]
		if set != nil {
			s.incarnation, s.Value = set.Incarnation, records.Encode(&records.SetRecord{PartitionSet: set.PartitionSet})
		}
		return set != nil
	case records.JobSpec:
		if s.job, _ = records.DecodeJob(s.key, good.jobs[s.key.JobID()]); s.job != nil {
			s.age, s.rank = int64(s.job.Run(model.Incarnation(s.Created))), s.job.Order
		}
		return s.job != nil
	case records.ReservationSpec:
		return c.openReservation(s)
	case records.QueueSpec:
		value := good.limits[c.from.Named(records.AcceptedQueue, s.key.Name)]
		queue, _ := records.DecodeQueue(s.key, value)
		// It takes no job that is younger than its last write, and so comes after those that are as old.
		s.age, s.rank, s.closed = s.Modified, math.MaxInt, queue.Closed
		return s.replace(value)
	case records.UserSpec:
		return s.replace(good.limits[c.from.Named(records.AcceptedUser, s.key.Name)])
	default:
		return false
	}
}

func (s *spec) replace(value []byte) bool {
	if len(value) > 0 {
		s.Value = value
	}
	return len(value) > 0
}

func (c *cargo) openReservation(s *spec) bool {
	status, err := records.DecodeReservationStatus(s.key, c.old[c.from.Reservation(records.ReservationStatus, s.key.ReservationID())].Value)
	if err == nil && status.Created == model.Incarnation(s.Created) {
		s.booking = status
	}
	if !s.damaged {
		s.request, _ = records.DecodeReservation(s.key, s.Value)
		s.rank = s.request.Position
	}
	if s.booking == nil || status.InForce == nil {
		return !s.damaged
	}
	if s.rank = status.InForce.Position; s.damaged {
		s.request, status.Judged, status.Refusal = new(*status.InForce), model.Incarnation(s.Modified), nil
	}
	for _, occurrence := range status.Occurrences {
		c.booked = c.booked || slices.ContainsFunc(occurrence.Bookings, func(b model.SeatedBooking) bool { return b.End.After(c.now) })
	}
	return true
}
