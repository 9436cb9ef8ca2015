package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// readForJobs is the excerpt for a question about any job. Its reasons speak of replicas, if those take resources.
func (c *Client) readForJobs(ctx context.Context) ([]mirror.Record, error) {
	found, err := c.read(ctx, c.allButRoutes()...)
	if sizes, settled := c.settledSizes(found); settled && len(sizes) == 0 {
		found = c.without(found, isOfSets)
	}
	return found, err
}

// readForQueues is the excerpt for a question about shares. Bookings do not change those, so it has only the reservations that jobs name.
func (c *Client) readForQueues(ctx context.Context) ([]mirror.Record, error) {
	found, err := c.read(ctx, c.allBut(records.ReportPage, records.EventPage, records.RoutePage)...)
	if err != nil {
		return nil, err
	}
	return c.withReports(ctx, c.withoutIdleReservations(c.lessReplicas(found)))
}

// readForUser is the excerpt for a question about one user's jobs and reservations.
func (c *Client) readForUser(ctx context.Context, name string) ([]mirror.Record, error) {
	reads := c.allOf(records.Candidate, records.QueueSpec, records.AcceptedQueue)
	for _, user := range slices.Compact([]string{name, model.AnyUser}) {
		reads = append(reads, gets(c.keys.Named(records.UserSpec, user), c.keys.Named(records.AcceptedUser, user))...)
	}
	for _, kind := range []records.Kind{
		records.JobSpec, records.AcceptedJob, records.JobStatus, records.Progress, records.ReservationSpec, records.ReservationStatus,
	} {
		reads = append(reads, folder(c.keys.Pages(kind, name)))
	}
	return c.readHolders(ctx, reads, func(kind records.Kind, page mirror.Record) bool {
		return kind == records.TaskPage && mentions(page, name)
	})
}

var ofSets = []records.Kind{
	records.SetSpec, records.PartitionSpec, records.Pin, records.AcceptedSet, records.GrantPage, records.ReportPage, records.SetStatus,
}

func isOfSets(key records.Key, _ mirror.Record) bool { return slices.Contains(ofSets, key.Kind) }

// lessReplicas leaves out the sets, which matter to shares only by what they take of workers. Where that is settled, the workers are
// made so much smaller instead. Otherwise it takes the balancer to say, and nothing is left out.
func (c *Client) lessReplicas(found []mirror.Record) []mirror.Record {
	sizes, settled := c.settledSizes(found)
	if !settled {
		return found
	} else if len(sizes) == 0 {
		return c.without(found, isOfSets)
	}
	held := c.holdingsIn(found, records.GrantPage)
	smaller, err := tryEach(c, found, records.Registration, func(key records.Key, r mirror.Record) (mirror.Record, error) {
		w, err := records.DecodeWorker(key, r.Value)
		if taken := held[key.Name].taken(sizes); err == nil && len(taken) > 0 {
			w.Capacity = maps.Clone(w.Capacity)
			for resource, has := range w.Capacity {
				w.Capacity[resource] = max(0, has-taken[resource])
			}
			r.Value, err = records.Encode(&records.WorkerRecord{Worker: w}), w.Validate() // it may list devices that replicas have
		}
		return r, cmp.Or(err, held[key.Name].damage)
	})
	if err != nil {
		return found
	}
	return append(c.without(found, func(key records.Key, r mirror.Record) bool {
		return key.Kind == records.Registration || isOfSets(key, r)
	}), smaller...)
}

// settledSizes is sizesIn, and reports whether a leader has each of those sets at rest, with no other that is still stopping.
func (c *Client) settledSizes(found []mirror.Record) (sizes map[string]model.Resources, settled bool) {
	stored, newest := index(found), int64(0)
	sized := c.mentioning(found, "resources", records.SetSpec)
	for _, accepted := range c.mentioning(found, "resources", records.AcceptedSet) {
		if !mentions(stored[c.keys.Named(records.SetSpec, c.keys.Parse(accepted.Key).Name)], "resources") {
			return nil, false
		}
	}
	if len(sized) == 0 {
		return nil, true
	}
	for _, spec := range sized {
		newest = max(newest, spec.Modified)
		sized = append(sized, stored[c.keys.Named(records.SetStatus, c.keys.Parse(spec.Key).Name)])
	}
	busy := slices.ContainsFunc(c.partitionSets(sized), func(s PartitionSet) bool { return !s.rests() })
	return c.sizesIn(sized), !busy && c.isLed(found) && c.leaderHasSeen(stored, newest)
}

func (c *Client) withoutIdleReservations(found []mirror.Record) []mirror.Record {
	drawnOn := map[model.ReservationID]bool{}
	for _, r := range slices.Concat(c.mentioning(found, "reservation", records.JobSpec), c.mentioning(found, "reservation", records.AcceptedJob)) {
		if job, err := records.DecodeJob(c.keys.Parse(r.Key), r.Value); err == nil {
			drawnOn[job.ReservationID()] = true
		}
	}
	return c.without(found, func(key records.Key, _ mirror.Record) bool {
		return (key.Kind == records.ReservationSpec || key.Kind == records.ReservationStatus) && !drawnOn[key.ReservationID()]
	})
}
