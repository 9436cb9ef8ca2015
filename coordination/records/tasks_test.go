package records_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

var parseGroup = model.GroupID{JobID: model.JobID{User: "ana", Name: "etl"}, Group: "parse"}

func TestKeysOfJobsParseBack(t *testing.T) {
	keys, page, block := records.Under(""), model.PageID{Worker: "w", Number: 3}, model.BlockID{GroupID: parseGroup, Number: 2}
	for _, kind := range []records.Kind{records.JobSpec, records.AcceptedJob, records.JobStatus} {
		require.Equal(t, records.Key{Kind: kind, User: "ana", Name: "etl"}, keys.Parse(keys.Job(kind, parseGroup.JobID)))
		require.Zero(t, keys.Parse(keys.Named(kind, "etl")))
		require.Zero(t, keys.Parse(keys.Blocks(kind, parseGroup.JobID)))
	}
	for _, kind := range []records.Kind{records.Progress, records.Peers} {
		key := keys.Parse(keys.Block(kind, block))
		require.Equal(t, kind, key.Kind)
		require.Equal(t, block, key.BlockID())
	}
	for _, kind := range []records.Kind{records.TaskPage, records.TaskReport} {
		require.Equal(t, records.Key{Kind: kind, Name: "w", Page: 3}, keys.Parse(keys.Page(kind, page)))
	}
}

func TestPagesOfTasksReadBack(t *testing.T) {
	key := records.Key{Kind: records.TaskPage, Name: "w", Page: 1}
	work := &model.Work{
		GroupID: parseGroup, Run: 4, GroupSize: 9, Resources: model.Resources{"gpu": model.Unit},
		Params: model.NewParams(map[string]string{"day": "1"}), Grace: model.Duration(time.Minute), Gang: true,
	}
	terms := model.TaskTerms{Work: work, Token: 100, Attempt: 1, Slot: 2}
	stopped := model.TaskTerms{Work: work, Token: 90, Attempt: 2, Withdrawn: 100, Why: model.StopMoved}
	page := model.TaskPage{PageID: key.PageID(), Incarnation: 7, Token: 100, Grants: []model.TaskGrant{
		{TaskTerms: terms, Index: 0, Devices: model.Devices{"gpu": {"a"}}},
		{TaskTerms: terms, Index: 5, Devices: model.Devices{"gpu": {"b"}}},
		{TaskTerms: stopped, Index: 3},
	}}
	read, err := records.DecodeTaskPage(key, records.EncodeTaskPage(page))
	require.NoError(t, err)
	require.Equal(t, page, read)

	report := model.TaskReport{PageID: key.PageID(), Incarnation: 7, Seen: 100, Holdings: []model.TaskHolding{
		{GroupID: parseGroup, Index: 0, Token: 100, State: model.Succeeded},
		{GroupID: parseGroup, Index: 5, Token: 100, State: model.Succeeded},
		{GroupID: parseGroup, Index: 3, Token: 90, State: model.Failed, Error: "exit status 1"},
	}}
	answer, err := records.DecodeTaskReport(key, records.EncodeTaskReport(report))
	require.NoError(t, err)
	require.Equal(t, report, answer)

	_, err = records.DecodeTaskPage(key, []byte(`{"format": 1, "incarnation": 7, "grants": [{"attempt": 1, "indexes": [0]}]}`))
	require.Error(t, err)
}

func TestAJobReadsBackAndIsChecked(t *testing.T) {
	key := records.Key{Kind: records.JobSpec, User: "ana", Name: "etl"}
	job := model.Job{
		Name: "etl", User: "ana", LocalityWait: model.LocalityWait{Rack: new(model.Duration(0))},
		Groups: []model.Group{{Name: "a", Count: new(0), MaxPer: map[model.Scope]int{"rack": 2}}},
		Apart:  []model.Rule{{Groups: []model.GroupRef{{Group: "a"}, {Job: "j", Group: "b"}, {User: "bo", Job: "j", Group: "b"}}}},
	}
	value := records.Encode(&records.JobRecord{Submission: model.Submission{Job: job}})
	require.Contains(t, string(value), `["a","j/b","bo/j/b"]`)
	read, err := records.DecodeJob(key, value)
	require.NoError(t, err)
	require.Equal(t, job, read.Job)

	_, err = records.DecodeJob(records.Key{User: "bo", Name: "etl"}, value)
	require.ErrorContains(t, err, `user: is "ana", but the key says "bo"`)
	_, err = records.DecodeJob(key, []byte(`{"format": 1, "name": "etl"}`))
	require.ErrorContains(t, err, "groups: must list at least one")
}
