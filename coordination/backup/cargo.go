package backup

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/records"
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
	reinstated  bool              // the request in force stands in for a reservation's spec
	incarnation model.Incarnation // of the copy that stands in for a set's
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
	c.resolve(file)
	return c, nil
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

// resolve finds the specs that a leader would act on, oldest first.
func (c *cargo) resolve(file *File) {
	for _, r := range file.Records {
		s := &spec{Record: r, key: c.from.Parse(r.Key), path: strings.TrimPrefix(r.Key, c.from.Prefix()), age: r.Created}
		if !isLasting(s.key.Kind) {
			continue
		}
		unusable := cmp.Or(records.RefuseNewer(r.Key, r.Value), batch.Check(r.Value))
		if unusable != nil || s.open(r.Value) != nil {
			if s.damaged = s.open(c.lastGood(s)) != nil; !s.damaged {
				c.Mended = append(c.Mended, r.Key)
			} else if unusable != nil {
				c.Skipped = append(c.Skipped, r.Key)
				continue
			}
		}
		if s.key.Kind == records.ReservationSpec {
			c.book(s)
		}
		c.count(s.key.Kind)
		c.specs = append(c.specs, s)
	}
	slices.SortStableFunc(c.specs, func(x, y *spec) int { return cmp.Or(cmp.Compare(x.age, y.age), cmp.Compare(x.rank, y.rank)) })
}

// open gives a spec a value, unless that cannot be used. Kinds of which the leader keeps no copy are taken as they are.
func (s *spec) open(value []byte) (err error) {
	switch s.key.Kind {
	case records.SetSpec:
		_, err = records.DecodeSet(s.key, value)
	case records.UserSpec:
		_, err = records.DecodeUser(s.key, value)
	case records.QueueSpec:
		var queue model.Queue
		queue, err = records.DecodeQueue(s.key, value)
		// It takes no job that is younger than its last write, and so comes after those that are as old.
		s.age, s.rank, s.closed = s.Modified, math.MaxInt, queue.Closed
	case records.JobSpec:
		var job *records.JobRecord
		if job, err = records.DecodeJobSpec(s.key, value, s.Modified); err == nil {
			s.job, s.age, s.rank = job, int64(job.Run(model.Incarnation(s.Created))), job.Order
		}
	case records.ReservationSpec:
		var request *model.Request
		if request, err = records.DecodeReservation(s.key, value); err == nil {
			s.request, s.rank = request, request.Position
		}
	default:
		err = records.Decode(value, &records.Header{})
	}
	if err == nil {
		s.Value = value
	}
	return err
}

// lastGood is what a leader would go by in place of a damaged spec, or nil.
func (c *cargo) lastGood(s *spec) []byte {
	switch name := s.key.Name; s.key.Kind {
	case records.SetSpec:
		if set, err := records.DecodeSet(s.key, c.old[c.from.Named(records.AcceptedSet, name)].Value); err == nil {
			s.incarnation = set.Incarnation
			return records.Encode(&records.SetRecord{PartitionSet: set.PartitionSet})
		}
	case records.UserSpec:
		return c.old[c.from.Named(records.AcceptedUser, name)].Value
	case records.QueueSpec:
		return c.old[c.from.Named(records.AcceptedQueue, name)].Value
	case records.JobSpec:
		// The copy may be of an earlier job of the name, and the leader's own reading tells.
		id := s.key.JobID()
		its := []mirror.Record{s.Record, c.old[c.from.Job(records.AcceptedJob, id)], c.old[c.from.Job(records.JobStatus, id)]}
		if loaded, _, err := state.Load(c.from, its, 0); err == nil {
			return loaded.TakeAcceptedJobs()[id]
		}
	case records.ReservationSpec:
		if status := c.statusOf(s); status != nil && status.InForce != nil {
			s.reinstated = true
			return records.Encode(&records.ReservationRecord{Request: *status.InForce})
		}
	default:
	}
	return nil
}

// statusOf is a reservation's, or nil if there is none that can be used.
func (c *cargo) statusOf(s *spec) *model.ReservationStatus {
	status, err := records.DecodeReservationStatus(s.key, c.old[c.from.Reservation(records.ReservationStatus, s.key.ReservationID())].Value)
	if err != nil || status.Created != model.Incarnation(s.Created) {
		return nil
	}
	return status
}

func (c *cargo) book(s *spec) {
	if s.booking = c.statusOf(s); s.booking == nil || s.booking.InForce == nil {
		return
	}
	if s.rank = s.booking.InForce.Position; s.reinstated {
		s.booking.Judged, s.booking.Refusal = model.Incarnation(s.Modified), nil
	}
	for _, occurrence := range s.booking.Occurrences {
		c.booked = c.booked || slices.ContainsFunc(occurrence.Bookings, func(b model.SeatedBooking) bool { return b.End.After(c.now) })
	}
}
