package admin_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func TestMendingADamagedSpecKeepsTheRunThatHasEnded(t *testing.T) {
	c, id := coordtest.StartEtcd(t), model.JobID{User: "ana", Name: "etl"}
	first := records.Encode(&records.JobRecord{Submission: model.Submission{Job: job(id, 1)}})
	put(t, c, keys.Job(records.JobSpec, id), first)
	rerun := model.Incarnation(put(t, c, keys.Job(records.AcceptedJob, id), first))
	ended := model.JobStatus{Run: rerun, State: model.JobSucceeded}
	put(t, c, keys.Job(records.JobStatus, id), records.Encode(&records.JobStatusRecord{JobStatus: ended}))
	put(t, c, keys.Job(records.JobSpec, id), []byte("garbage"))

	_, err := c.Admin.Submit(t.Context(), job(id, 1))
	require.NoError(t, err)
	require.Equal(t, ended, getJob(t, c, id).Status)
}
