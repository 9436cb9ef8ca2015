package state_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

func TestLeaderTakesNoRerunLaterThanItsWrite(t *testing.T) {
	const written = 10
	job := model.Job{User: "ana", Name: "etl", Groups: []model.Group{{Name: "g"}}}
	for rerun, accepted := range map[model.Incarnation]int{written: 1, written + 1: 0} {
		value := records.Encode(&records.JobRecord{Submission: model.Submission{Job: job, Rerun: rerun}})
		loaded, _, err := state.Load(keys, []mirror.Record{{Key: keys.Job(records.JobSpec, job.ID()), Value: value, Created: 2, Modified: written}}, 0)
		require.NoError(t, err)
		require.Len(t, loaded.TakeAcceptedJobs(), accepted, "rerun %d", rerun)
	}
}
