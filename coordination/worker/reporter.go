package worker

import (
	"context"
	"errors"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/retry"
)

// A reporter makes all of a session's writes. The registration is their fence,
// so a report that timed out cannot land on top of a later one.
type reporter struct {
	*session
	fence   batch.Fence
	leave   chan struct{}
	leaving bool
}

func newReporter(s *session) *reporter {
	return &reporter{session: s, leave: make(chan struct{}, 1), fence: batch.Fence{
		KV: s.Client, Key: s.key, Revision: s.registration.Modified,
		Guard: clientv3.Compare(clientv3.CreateRevision(s.key), "=", s.registration.Created),
	}}
}

func (r *reporter) announceLeaving() { signal(r.leave) }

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
			err = r.report(ctx, false)
		case <-r.leave:
			r.leaving = true
			err = r.reregister(ctx)
		case <-feed.Ready():
			// Someone else has deleted or overwritten the registration.
			feed.Take()
			if now := own.Get(r.key); now.Created != r.registration.Created || now.Modified > r.fence.Revision {
				err = batch.ErrFenced
			}
		}
		if err := r.recover(ctx, err); err != nil {
			return err
		}
	}
}

// recover writes everything again, behind a new fence, until that succeeds or the session is over.
func (r *reporter) recover(ctx context.Context, err error) error {
	for pauses := retry.Pauses(); err != nil && ctx.Err() == nil; {
		switch {
		case errors.Is(err, batch.ErrNotOwner):
			return ErrLeaseLost
		case retry.Denied(err):
			return fmt.Errorf("report: %w", err)
		case !errors.Is(err, batch.ErrFenced):
			r.Logger.Warn("cannot report; trying again", "error", err)
			retry.Sleep(ctx, pauses.NextBackOff())
		}
		if err = r.reregister(ctx); err == nil {
			err = r.report(ctx, true)
		}
	}
	return nil
}

func (r *reporter) reregister(ctx context.Context) error {
	record := records.WorkerRecord{Worker: r.spec()}
	record.Leaving = r.leaving
	return r.fence.Raise(ctx, records.Encode(&record), clientv3.WithLease(r.lease.ID))
}

func (r *reporter) report(ctx context.Context, all bool) error {
	var writes []clientv3.Op
	for _, report := range r.slots.takeReports(all) {
		report.Incarnation = r.incarnation()
		if key := r.keys.Page(records.ReportPage, report.PageID); report.Seen == 0 {
			writes = append(writes, clientv3.OpDelete(key))
		} else {
			writes = append(writes, clientv3.OpPut(key, string(records.EncodeReport(report)), clientv3.WithLease(r.lease.ID)))
		}
	}
	_, err := r.fence.Commit(ctx, writes)
	return err
}
