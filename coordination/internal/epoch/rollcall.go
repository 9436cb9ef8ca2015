package epoch

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

const (
	// Leases that expire together are still deleted one by one. So each loss adds lullPerLoss, up to
	// longestLull, to the time that has to pass without another before they are counted.
	lullPerLoss = 250 * time.Millisecond
	longestLull = time.Second
	// returnGap is how long the next worker is waited for once some are there, and firstReturn how long the first is.
	returnGap   = 15 * time.Second
	firstReturn = 2 * time.Minute
)

// A rollCall follows the workers that a leader has inherited, to tell a restart of the fleet from the death of a few.
type rollCall struct {
	keys records.Keys
	// staying has the create revision of each registration that is not on its way out, and inherited those that are on the roll.
	staying, inherited   map[string]int64
	size, lost           int
	lastLoss, lastReturn time.Time
}

func newRollCall(keys records.Keys, all []mirror.Record, now time.Time) *rollCall {
	r := &rollCall{keys: keys, staying: map[string]int64{}, inherited: map[string]int64{}, lastLoss: now, lastReturn: now}
	registered := map[string]int64{}
	for _, record := range all {
		if key := keys.Parse(record.Key); key.Kind == records.Registration && record.Exists() {
			if registered[key.Name] = record.Created; !isLeaving(key, record) {
				r.staying[key.Name], r.inherited[key.Name] = record.Created, record.Created
			}
		}
	}
	lost := map[string]bool{}
	for _, record := range all {
		key := keys.Parse(record.Key)
		if since, there := registered[key.Name]; (!there || since > record.Modified) && grantsWork(key, record.Value) {
			lost[key.Name] = true
			delete(r.inherited, key.Name)
		}
	}
	r.size, r.lost = len(r.inherited)+len(lost), len(lost)
	return r
}

func isLeaving(key records.Key, registration mirror.Record) bool {
	worker, err := records.DecodeWorker(key, registration.Value)
	return err == nil && worker.Leaving
}

// grantsWork reports whether a record is a page whose writer took its worker to be there, and staying.
func grantsWork(key records.Key, value []byte) bool {
	switch key.Kind {
	case records.GrantPage:
		page, _ := records.DecodePage(key, value) // a damaged one has no grants
		return slices.ContainsFunc(page.Grants, func(g model.Grant) bool { return g.Withdrawn == 0 })
	case records.TaskPage:
		page, _ := records.DecodeTaskPage(key, value)
		return slices.ContainsFunc(page.Grants, func(g model.TaskGrant) bool { return g.Withdrawn == 0 && g.Adrift == 0 })
	default:
		return false
	}
}

func (r *rollCall) note(changes []mirror.Record, now time.Time) {
	for _, change := range changes {
		key := r.keys.Parse(change.Key)
		if key.Kind != records.Registration {
			continue
		}
		if created, listed := r.inherited[key.Name]; listed && created != change.Created {
			delete(r.inherited, key.Name)
			r.lost, r.lastLoss = r.lost+1, now
		}
		if !change.Exists() || isLeaving(key, change) {
			delete(r.staying, key.Name)
			delete(r.inherited, key.Name)
		} else if r.staying[key.Name] != change.Created {
			r.staying[key.Name], r.lastReturn = change.Created, now
		}
	}
}

func (r *rollCall) mostAreLost() bool { return r.lost > 1 && 2*r.lost > r.size }

// isShort lets any worker stand in for a lost one, since some fleets come back under new names.
func (r *rollCall) isShort() bool { return r.mostAreLost() && len(r.staying) < r.size }

// ends is when the losses may be acted on, unless there is more news.
func (r *rollCall) ends() time.Time {
	end := r.lastLoss.Add(min(time.Duration(r.lost)*lullPerLoss, longestLull))
	if !r.isShort() {
		return end
	} else if len(r.staying) == 0 {
		return end.Add(firstReturn)
	}
	return slices.MaxFunc([]time.Time{end, r.lastReturn}, time.Time.Compare).Add(returnGap)
}

// dismiss takes those that are lost off the roll.
func (r *rollCall) dismiss() { r.size, r.lost = r.size-r.lost, 0 }
