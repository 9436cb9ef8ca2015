package state

import (
	"cmp"
	"errors"
	"iter"
	"runtime"
	"slices"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A record is one of etcd's, which may have been decoded ahead of its use: by a standby, or on another core.
type record struct {
	mirror.Record
	key records.Key
	// content has the type that decode gives for the kind. It is nil until then.
	content any
	damage  error
	// held means that a standby's planner has the set, or the page of routes.
	held bool
}

func parse(keys records.Keys, r mirror.Record) *record {
	return &record{Record: r, key: keys.Parse(r.Key)}
}

// read gives what is in a record, or what is wrong with it.
func read[Content any](r *record) (Content, error) {
	r.decode()
	return r.content.(Content), r.damage //nolint:forcetypeassert // the kind fixes the type
}

// decode passes over the kinds that there are few of, or that are seldom read.
func (r *record) decode() {
	if r.content != nil {
		return
	}
	switch r.key.Kind {
	case records.SetSpec:
		r.content, r.damage = decodeSetSpec(r)
	case records.AcceptedSet:
		r.content, r.damage = records.DecodeSet(r.key, r.Value)
	case records.PartitionSpec:
		r.content, r.damage = records.DecodePartition(r.key, r.Value)
	case records.QueueSpec:
		r.content, r.damage = records.DecodeQueue(r.key, r.Value)
	case records.ReservationSpec:
		r.content, r.damage = records.DecodeReservation(r.key, r.Value)
	case records.ReservationStatus:
		r.content, r.damage = records.DecodeReservationStatus(r.key, r.Value)
	case records.JobSpec:
		r.content, r.damage = records.DecodeJobSpec(r.key, r.Value, r.Modified)
	case records.JobStatus:
		r.decodeInto(&records.JobStatusRecord{})
	case records.Progress:
		r.decodeInto(&records.ProgressRecord{})
	case records.Peers:
		r.decodeInto(&records.PeersRecord{})
	case records.Registration:
		r.content, r.damage = decodeRegistration(r)
	case records.KnownWorker:
		r.decodeInto(&records.KnownWorkerRecord{})
	case records.Welcome:
		r.decodeInto(&records.WelcomeRecord{})
	case records.GrantPage:
		r.content, r.damage = records.DecodePage(r.key, r.Value)
	case records.TaskPage:
		r.content, r.damage = records.DecodeTaskPage(r.key, r.Value)
	case records.ReportPage:
		r.content, r.damage = records.DecodeReport(r.key, r.Value)
	case records.TaskReport:
		r.content, r.damage = records.DecodeTaskReport(r.key, r.Value)
	case records.RoutePage:
		r.content, r.damage = records.DecodeRoutes(r.key, r.Value)
	case records.SetStatus:
		r.decodeInto(&records.SetStatusRecord{})
	default:
	}
}

func (r *record) decodeInto(content records.Record) {
	r.content, r.damage = content, records.Decode(r.Value, content)
}

func decodeSetSpec(r *record) (records.SetRecord, error) {
	set, err := records.DecodeSet(r.key, r.Value)
	if err == nil && len(r.Value) > batch.MaxBytes/8 { // a copy is never that much larger
		err = batch.Check(records.Encode(&set))
	}
	set.Incarnation = model.Incarnation(r.Created)
	return set, err
}

func decodeRegistration(r *record) (model.Worker, error) {
	worker, err := records.DecodeWorker(r.key, r.Value)
	if err == nil && r.Lease == clientv3.NoLease {
		err = errors.New("a registration must be on the worker's lease")
	}
	return worker, err
}

// isBulky reports whether a record is a page of replicas, which takes far more memory once it is decoded.
func (r *record) isBulky() bool {
	return r.key.Kind == records.GrantPage || r.key.Kind == records.ReportPage || r.key.Kind == records.RoutePage
}

// So many records are decoded on one goroutine.
const decodedTogether = 64

// inOrder sorts records by kind, and yields them while it decodes the next ones on the other cores.
func inOrder(list []*record) iter.Seq[*record] {
	slices.SortStableFunc(list, func(x, y *record) int { return cmp.Compare(x.key.Kind, y.key.Kind) })
	return func(yield func(*record) bool) {
		chunks := slices.Collect(slices.Chunk(list, decodedTogether))
		decoding, begun := make([]sync.WaitGroup, len(chunks)), 1
		for i, chunk := range chunks {
			for ; begun < min(i+2*runtime.GOMAXPROCS(0), len(chunks)); begun++ {
				ahead := chunks[begun]
				decoding[begun].Go(func() { decodeAll(ahead) })
			}
			decoding[i].Wait()
			for _, r := range chunk {
				if !yield(r) {
					return
				} else if r.isBulky() {
					r.content = nil
				}
			}
		}
	}
}

func decodeAll(list []*record) {
	for _, r := range list {
		if r.Exists() {
			r.decode()
		}
	}
}

// An index has all of a cluster's records, by key.
type index map[string]*record

// get gives one that does not exist for a key that is missing.
func (x index) get(key string) mirror.Record {
	if r := x[key]; r != nil {
		return r.Record
	}
	return mirror.Record{}
}

// The planner keeps every page up to the highest, so a key far beyond the others is none of a leader's.
const maxVacantPages = 1 << 16

func (x index) isFarOff(r *record) bool { return r.key.Page > len(x)+maxVacantPages }
