package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/mirror"
)

// garbage is never a valid record, and is new each time.
func (f *fault) garbage(was []byte) string {
	noise := fmt.Sprint(f.Uint64())
	return pick(f.Rand, "\x1b[2J\x00\xff"+noise, string(was[:len(was)/2])+"\n"+noise, `{"format": "`+noise+`"}`, "["+noise+"]", noise)
}

func hasValue(key, value string) clientv3.Cmp {
	return clientv3.Compare(clientv3.Value(key), "=", value)
}

func (f *fault) writeIf(key, value string, write clientv3.Op) {
	f.insist(func(ctx context.Context) error {
		return f.writeForeign(ctx, clientv3.OpTxn([]clientv3.Cmp{hasValue(key, value)}, []clientv3.Op{write}, nil))
	})
}

// strayKeys writes under names that nothing has, and later deletes what the leader has not.
func strayKeys(f *fault) (heal func()) {
	written := map[string]string{}
	for range 3 {
		key := keys.Prefix() + pick(f.Rand, "stray", "election/stray", "workers/stray", "reports/stray/0", "reports/stray/tasks/0", "specs/sets/stray",
			"specs/jobs/ana/stray", "specs/queues/root.stray", "specs/reservations/ana/stray", "specs/pins/s0/stray", "specs/sets/\x00/\n",
			"results/grants/stray/0", "results/grants/stray/tasks/0", "results/grants/w0/x", "results/status/jobs/ana/stray", "results/progress/ana/stray/g/0")
		written[key] = f.garbage(nil)
		f.insist(func(ctx context.Context) error { return f.writeForeign(ctx, clientv3.OpPut(key, written[key])) })
	}
	return func() {
		for key, value := range written {
			f.writeIf(key, value, clientv3.OpDelete(key))
		}
	}
}

// overwrite damages a record in one of some folders, and leaves it on its lease. It does nothing if the record changes first.
func (f *fault) overwrite(folders []string) (victim mirror.Record, garbage string) {
	f.insist(func(ctx context.Context) error {
		found, err := f.Client.Get(ctx, keys.Prefix()+pick(f.Rand, folders...), clientv3.WithPrefix())
		if err != nil {
			return err
		} else if len(found.Kvs) == 0 {
			return errors.New("there is no such record")
		}
		victim = pick(f.Rand, mirror.Records(found.Kvs)...)
		return nil
	})
	f.note(victim.Key)
	garbage = f.garbage(victim.Value)
	f.writeIf(victim.Key, string(victim.Value), clientv3.OpPut(victim.Key, garbage, clientv3.WithIgnoreLease()))
	return victim, garbage
}

// damageSpec later puts the spec back, as an operator would.
func damageSpec(f *fault) (heal func()) {
	victim, garbage := f.overwrite(specFolders)
	return func() { f.writeIf(victim.Key, garbage, clientv3.OpPut(victim.Key, string(victim.Value))) }
}

func damageLeased(f *fault) (heal func()) {
	f.overwrite(leasedFolders)
	return func() {}
}

// damageResults requires a leader to put them right. Until then etcd's history may have the only copy, so no fault compacts it.
func damageResults(f *fault) (heal func()) {
	f.compacting.Lock()
	written := map[string]string{}
	for range 3 {
		victim, garbage := f.overwrite(resultFolders)
		written[victim.Key] = garbage
	}
	return func() {
		defer f.compacting.Unlock()
		for key, garbage := range written {
			f.insist(func(ctx context.Context) error {
				stored, err := f.Client.Txn(ctx).If(hasValue(key, garbage)).Commit()
				if err == nil && stored.Succeeded {
					return fmt.Errorf("%s is still damaged", key)
				}
				return err
			})
		}
	}
}

// damageUnseen pauses the leader first, so that it is the next one that finds the damage.
func damageUnseen(f *fault) (heal func()) {
	time.AfterFunc(brief, pause(f)) // etcd may need its member for a quorum
	defer time.Sleep(brief)
	heal = damageResults(f)
	f.insist(func(ctx context.Context) error { return f.Admin.Depose(ctx, f.nodes[0].name) })
	return heal
}

var (
	specFolders   = []string{"specs/sets/", "specs/jobs/", "specs/queues/", "specs/reservations/", "specs/workers/"}
	leasedFolders = []string{"workers/", "reports/", "election/"}
	resultFolders = []string{
		"results/grants/", "results/grants/", "results/routes/", "results/status/", "results/progress/", "results/sets/", "results/jobs/",
		"results/queues/", "results/workers/", "results/token", "results/epoch",
	}
)

var errLostRace = errors.New("a key was written meanwhile")

// writeForeign makes one attempt. It shuts out all earlier ones, so none lands after its clean-up.
func (r *rig) writeForeign(ctx context.Context, write clientv3.Op) error {
	last, err := r.Client.Get(ctx, harness.ForeignKey)
	if err != nil {
		return err
	}
	var written int64
	for _, kv := range last.Kvs {
		written = kv.ModRevision
	}
	response, err := r.Client.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(harness.ForeignKey), "=", written)).Then(clientv3.OpPut(harness.ForeignKey, ""), write).Commit()
	if err == nil && !response.Succeeded {
		return errLostRace
	}
	return err
}
