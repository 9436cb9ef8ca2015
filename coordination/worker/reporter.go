package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/model"
)

// A reporter makes all of a session's writes. The registration is their fence,
// so a report that timed out cannot land on top of a later one.
type reporter struct {
	*session
	fence batch.Fence
}

func newReporter(s *session) *reporter {
	return &reporter{session: s, fence: batch.Fence{
		KV: s.Client, Put: s.putRegistration(), Revision: s.registration.Modified, Logger: s.Logger,
		Guard: clientv3.Compare(clientv3.CreateRevision(s.key), "=", s.registration.Created),
	}}
}

func (r *reporter) run(ctx context.Context) error {
	own := r.mirror(ctx, r.key, true)
	defer own.Close()
	feed := own.Follow()
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-r.slots.unreported:
			runtime.Gosched() // handlers that are about to answer go first, so that one report does for two
			err = r.report(ctx, false)
		case <-r.self.changed:
			leaving := r.self.get().Leaving
			r.fence.Put = r.putRegistration()
			if err = r.fence.Raise(ctx); err == nil && leaving {
				r.announced.Ring()
			}
		case <-r.lease.Outdated():
			err = r.lease.Replace(ctx, func() error {
				r.fence.Put = r.putRegistration()
				return r.rewrite(ctx)
			})
		case <-feed.Ready():
			// Someone else has deleted or overwritten the registration.
			feed.Take()
			if now := own.Get(r.key); now.Created != r.registration.Created || now.Modified > r.fence.Revision {
				err = batch.ErrFenced
			}
		}
		if errors.Is(err, batch.ErrFenced) {
			err = r.rewrite(ctx)
		}
		if errors.Is(err, batch.ErrNotOwner) {
			return ErrLeaseLost
		} else if err != nil {
			return fmt.Errorf("report: %w", err)
		}
	}
}

// rewrite puts the registration and every report again.
func (r *reporter) rewrite(ctx context.Context) error {
	err := batch.ErrFenced
	for errors.Is(err, batch.ErrFenced) {
		if err = r.fence.Raise(ctx); err == nil {
			err = r.report(ctx, true)
		}
	}
	return err
}

func (r *reporter) report(ctx context.Context, all bool) error {
	var writes []clientv3.Op
	write := func(key string, seen model.Token, value []byte) {
		if seen == 0 {
			writes = append(writes, clientv3.OpDelete(key))
		} else {
			writes = append(writes, clientv3.OpPut(key, string(value), clientv3.WithLease(r.lease.ID)))
		}
	}
	r.slots.catchUp()
	r.slots.takeReports(all, func(report model.Report) {
		report.Incarnation = r.incarnation()
		write(r.keys.Page(records.ReportPage, report.PageID), report.Seen, records.EncodeReport(report))
	})
	r.tasks.takeReports(all, func(report model.TaskReport) {
		report.Incarnation = r.incarnation()
		write(r.keys.Page(records.TaskReport, report.PageID), report.Seen, records.EncodeTaskReport(report))
	})
	_, err := r.fence.Commit(ctx, [][]clientv3.Op{writes})
	return err
}
