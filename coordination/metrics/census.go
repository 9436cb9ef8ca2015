package metrics

import (
	"slices"
	"strings"
	"sync"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/series"
	"github.com/coordinator/coordinator/model"
)

var (
	candidates = family.Gauge("candidates", "Coordinators that lead or stand by.")
	settled    = family.Gauge("settled", "1 if all that can be assigned is ready, and nothing is moving.")
	paused     = family.Gauge("paused", "1 while voluntary moves are paused.")
	recovering = family.Gauge("recovering", "1 while replicas are made again a few at a time, after many workers were lost at once.")
)

// A census follows the statuses and registrations that the leader reads. It decodes no page of grants,
// so its cost does not follow the number of replicas.
type census struct {
	keys    records.Keys
	folders []string
	// live is for the leader alone. With it, a key that comes and goes between two scrapes leaves nothing behind.
	live map[string]bool

	// noting is the only lock that the leader takes, and a scrape holds it just to swap a map.
	noting sync.Mutex
	unread map[string]change

	mu           sync.Mutex
	cluster      records.ClusterRecord
	candidates   map[string]bool
	workers      map[string]workerState
	restrictions map[string]model.Restriction
	sets         map[string]model.SetStatus
	jobs         map[model.JobID]job
	reservations map[model.ReservationID]reservation
}

// A change is the latest to one key. It is new if the key did not exist at the last scrape.
type change struct {
	mirror.Record
	isNew bool
}

func newCensus(keys records.Keys) *census {
	return &census{
		keys: keys, folders: []string{keys.Statuses(), keys.Of(records.Registration), keys.Of(records.Restriction), keys.Of(records.Candidate)},
		live: map[string]bool{}, unread: map[string]change{},
		candidates: map[string]bool{}, workers: map[string]workerState{}, restrictions: map[string]model.Restriction{},
		sets: map[string]model.SetStatus{}, jobs: map[model.JobID]job{}, reservations: map[model.ReservationID]reservation{},
	}
}

func (c *census) note(changes []mirror.Record) {
	c.noting.Lock()
	defer c.noting.Unlock()
	for _, r := range changes {
		if !slices.ContainsFunc(c.folders, func(folder string) bool { return strings.HasPrefix(r.Key, folder) }) {
			continue
		}
		earlier, pending := c.unread[r.Key]
		isNew := earlier.isNew || !pending && !c.live[r.Key]
		keep(c.live, r.Key, true, r.Exists())
		keep(c.unread, r.Key, change{r, isNew}, r.Exists() || !isNew)
	}
}

func keep[K comparable, V any](all map[K]V, key K, value V, wanted bool) {
	if wanted {
		all[key] = value
	} else {
		delete(all, key)
	}
}

func (c *census) takeUnread() (unread map[string]change) {
	c.noting.Lock()
	defer c.noting.Unlock()
	unread, c.unread = c.unread, map[string]change{}
	return unread
}

// read leaves out a record that is damaged, as it does one that is deleted.
func (c *census) read(r mirror.Record) {
	switch key := c.keys.Parse(r.Key); key.Kind {
	case records.ClusterStatus:
		c.cluster = records.ClusterRecord{}
		_ = records.Decode(r.Value, &c.cluster) // the leader is about to write it again
	case records.Candidate:
		keep(c.candidates, r.Key, true, r.Lease != 0)
	case records.Registration:
		worker, err := records.DecodeWorker(key, r.Value)
		keep(c.workers, key.Name, stateOf(worker), err == nil && r.Lease != 0)
	case records.Restriction:
		var record records.RestrictionRecord
		err := records.Decode(r.Value, &record)
		keep(c.restrictions, key.Name, record.Restriction, err == nil)
	case records.SetStatus:
		var record records.SetStatusRecord
		err := records.Decode(r.Value, &record)
		keep(c.sets, key.Name, record.SetStatus, err == nil)
	case records.JobStatus:
		var record records.JobStatusRecord
		err := records.Decode(r.Value, &record)
		keep(c.jobs, key.JobID(), jobOf(&record.JobStatus), err == nil)
	case records.ReservationStatus:
		status, err := records.DecodeReservationStatus(key, r.Value)
		keep(c.reservations, key.ReservationID(), reservationOf(status), err == nil)
	default:
	}
}

func (c *census) collect(out series.Out) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, change := range c.takeUnread() {
		c.read(change.Record)
	}
	out.Count(candidates, len(c.candidates))
	out.Flag(settled, c.cluster.Settled)
	out.Flag(paused, c.cluster.Paused)
	out.Flag(recovering, c.cluster.Recovering)
	c.collectWorkers(out)
	c.collectSets(out)
	c.collectJobs(out)
	c.collectReservations(out)
}

// collectEach gives every value of a label, so that a count of none is 0 and not absent.
func collectEach[Label ~string](out series.Out, metric series.Metric, counts map[Label]int, labels ...Label) {
	for _, label := range labels {
		out.Count(metric, counts[label], string(label))
	}
}
