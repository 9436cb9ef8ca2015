package simulation_test

import (
	"maps"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/model"
)

const (
	ttl     = 3 * time.Second
	holdFor = ttl * 4 / 5
)

// A worker is a process that follows the protocol in docs/records.md, as slowly as it likes.
type worker struct {
	*cluster
	spec         model.Worker
	followsRoles bool
	// One that is cut off still runs its handlers. One that is stalled does nothing.
	cutOff, stalled, dead bool

	// incarnation is also the id of its lease. It was each of earlier.
	incarnation model.Incarnation
	earlier     []model.Incarnation
	renewed     time.Time

	watch     watch
	pages     map[int]model.Page
	taskPages map[int]model.TaskPage
	replicas  []*replica
	attempts  []*attempt

	// changed says that there may be something new to report.
	changed  bool
	reported map[string]string
	sending  []mirror.Record
}

func (c *cluster) startWorker(spec model.Worker) {
	spec.AwaitsWelcome = c.monitored
	c.workers = append(c.workers, &worker{cluster: c, spec: spec, followsRoles: c.random.IntN(3) < c.followers, watch: watch{store: &c.etcd}})
}

func (w *worker) key() string { return keys.Named(records.Registration, w.spec.Name) }

func (w *worker) registered() bool {
	return w.incarnation != 0 && w.etcd.records[w.key()].Created == int64(w.incarnation)
}

func (w *worker) holds() bool { return w.incarnation != 0 && w.within(w.renewed.Add(holdFor)) }

func (w *worker) within(deadline time.Time) bool { return w.bug.unfenced || w.now.Before(deadline) }

func (w *worker) announce() {
	w.etcd.write(mirror.Record{Key: w.key(), Value: records.Encode(&records.WorkerRecord{Worker: w.spec}), Lease: clientv3.LeaseID(w.incarnation)})
}

func (w *worker) revoke() {
	if w.registered() {
		w.etcd.remove(func(r mirror.Record) bool { return r.Lease == clientv3.LeaseID(w.incarnation) })
	}
}

// age does what the passing of time does: it renews the lease or lets it expire, and ends holds at their deadlines.
func (w *worker) age() {
	if w.registered() && !w.cutOff && !w.stalled && !w.dead {
		w.renewed = w.now
	}
	if !w.holds() {
		w.loseReplicas(w.renewed.Add(holdFor))
	}
	for _, a := range w.attempts {
		if deadline := w.deadline(a); !w.within(deadline) {
			w.end(a, model.Lost, deadline)
		}
	}
	if w.now.Sub(w.renewed) >= ttl && w.happens(2) {
		w.revoke()
	}
}

func (w *worker) crash() {
	w.dead = true
	w.loseReplicas(w.now)
	for _, a := range w.attempts {
		w.end(a, model.Lost, w.now)
	}
}

// step lets it read, act and report, as far as it happens to get.
func (w *worker) step() (acted bool) {
	if w.dead || w.stalled {
		return false
	}
	if !w.cutOff && !w.registered() && w.happens(2) {
		return w.register()
	}
	if !w.cutOff && w.happens(4) {
		w.watch.advance(w.somewhereFrom(w.watch.seen), w.receive)
	}
	w.followReplicas()
	w.followTasks()
	acted = w.changed || len(w.sending) > 0
	if !w.cutOff {
		w.report()
	}
	if w.spec.Leaving && !w.cutOff && len(w.replicas)+len(w.attempts) == 0 && w.happens(2) {
		w.revoke()
		w.dead, acted = true, true
	}
	return acted
}

// register waits while the name is another's.
func (w *worker) register() (done bool) {
	w.loseReplicas(w.now)
	for _, a := range w.attempts {
		a.until = w.deadline(a)
	}
	if w.etcd.records[w.key()].Exists() {
		return false
	}
	w.earlier = append(w.earlier, w.incarnation)
	w.incarnation, w.renewed, w.watch.seen = model.Incarnation(w.etcd.revision()+1), w.now, w.etcd.revision()
	w.pages, w.taskPages, w.reported, w.replicas, w.sending = map[int]model.Page{}, map[int]model.TaskPage{}, map[string]string{}, nil, nil
	w.announce()
	return true
}

func (w *worker) receive(r mirror.Record) {
	if w.incarnation == 0 || !strings.HasPrefix(r.Key, keys.Pages(records.GrantPage, w.spec.Name)) {
		return
	}
	w.changed = true
	if key := keys.Parse(r.Key); key.Kind == records.GrantPage {
		delete(w.pages, key.Page)
		if page, err := records.DecodePage(key, r.Value); err == nil && page.Incarnation == w.incarnation {
			w.pages[key.Page] = page
		}
	} else if key.Kind == records.TaskPage {
		delete(w.taskPages, key.Page)
		if page, err := records.DecodeTaskPage(key, r.Value); err == nil && page.Incarnation == w.incarnation {
			w.taskPages[key.Page] = page
		}
	}
}

// report sends what has changed once all that it sent before has landed, which may be much later.
func (w *worker) report() {
	if w.changed && len(w.sending) == 0 && w.registered() {
		reports := map[string]string{}
		w.reportReplicas(reports)
		w.reportTasks(reports)
		for key := range w.reported {
			if reports[key] == "" {
				w.sending = append(w.sending, mirror.Record{Key: key})
			}
		}
		for key, value := range reports {
			if w.reported[key] != value {
				w.sending = append(w.sending, mirror.Record{Key: key, Value: []byte(value), Lease: clientv3.LeaseID(w.incarnation)})
			}
		}
		w.changed, w.reported, w.sending = false, reports, byKey(w.sending)
	}
	if len(w.sending) > 0 && w.happens(4) && w.registered() {
		w.etcd.write(w.sending...)
		w.sending = nil
	}
}

func inOrder[P model.Page | model.TaskPage](pages map[int]P) (ordered []P) {
	for _, number := range slices.Sorted(maps.Keys(pages)) {
		ordered = append(ordered, pages[number])
	}
	return ordered
}

// A grip is a hold that has not ended, as a position in the history counted from 1.
type grip int

func (w *worker) grasp(h promise.Hold) grip {
	w.now = w.now.Add(time.Nanosecond)
	h.Worker, h.From, h.To = w.spec.Name, w.now, never
	w.history.Holds = append(w.history.Holds, h)
	return grip(len(w.history.Holds))
}

func (w *worker) release(g *grip, at time.Time) {
	if *g != 0 {
		w.history.Holds[*g-1].To, *g, w.changed = at, 0, true
	}
}
