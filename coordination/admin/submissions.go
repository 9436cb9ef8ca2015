package admin

import (
	"context"
	"errors"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

func (c *Client) jobSpec(s model.Submission) spec {
	return putting(c.keys.Job(records.JobSpec, s.ID()), &records.JobRecord{Submission: s})
}

// submissionIn reads a job's spec. For a damaged one it gives what the leader last accepted, so that mending it starts no new run.
func (c *Client) submissionIn(ctx context.Context, stored mirror.Record) (none model.Submission, _ error) {
	key := c.keys.Parse(stored.Key)
	record, err := records.DecodeJobSpec(key, stored.Value, stored.Modified)
	if err == nil {
		return record.Submission, nil
	} else if errors.Is(err, records.ErrNewerFormat) {
		return none, fmt.Errorf("%s: %w", stored.Key, err)
	}
	return c.lastAccepted(ctx, key, stored.Created)
}

func (c *Client) lastAccepted(ctx context.Context, key records.Key, created int64) (kept model.Submission, _ error) {
	copyKey, statusKey := c.keys.Job(records.AcceptedJob, key.JobID()), c.keys.Job(records.JobStatus, key.JobID())
	results, err := c.read(ctx, clientv3.OpGet(copyKey), clientv3.OpGet(statusKey))
	if err != nil {
		return kept, err
	}
	found := index(results)
	if record, err := records.DecodeJob(key, found[copyKey].Value); err == nil && found[copyKey].Modified > created {
		kept = record.Submission
	}
	// The copy may be written long after the status of a new run.
	status, err := jobStatusIn(found[statusKey])
	if status.Run > kept.Run(model.Incarnation(created)) {
		kept.Rerun, kept.Cancelled = status.Run, false
	}
	return kept, err
}
