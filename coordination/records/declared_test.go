package records_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model/manifest"
)

func TestSpecsWrittenByHandAreJudgedAsManifestsAre(t *testing.T) {
	const (
		set     = `PartitionSet "name":"s","partitions":2,`
		job     = `Job "name":"j","user":"u","groups":[{"name":"g"}],`
		group   = `Job "name":"j","user":"u","groups":[{"name":"g",`
		queue   = `Queue "name":"root.q",`
		worker  = `Worker "name":"w",`
		request = `Reservation "name":"r","user":"u","stages":[{"duration":"1h"}],"deadline":`
	)
	for fields, want := range map[string]string{
		set + ` "grace": "0", "warmUp": false, "params": {}, "replicas": null, "pool": ""`: "",
		job + `"priority":0,"apart":[],"search":{"time":null},"grace":"0s"`:                "",
		worker + `"slots":0,"accepts":{"sets":[]},"capacity":{"cpu":"0.5"}`:                "",
		queue + `"maxRunningJobs":0,"max":{"cpu":"0"}`:                                     "",
		request + `"2030-01-01T01:00:00+01:00"`:                                            "",

		`PartitionSet "name":"s"`:                                      "partitions: is required",
		`PartitionSet "name":"s","partitions":null`:                    `"partitions": must not be null`,
		`PartitionSet "name":"s","partitions":[{"name":"a","laod":2}]`: `"partitions.0.laod": is not a known field`,
		set + `"replcas":3`:                                            `"replcas": is not a known field`,
		set + `"Replicas":3`:                                           `"Replicas": is not a known field`,
		set + `"replicas":3,"replicas":1`:                              `"replicas": is given twice`,
		set + `"replicas":0`:                                           `"replicas": is unknown, or would be taken for its default`,
		set + `"maxMoving":0`:                                          "its default",
		set + `"resources":{"cpu":null}`:                               `"resources.cpu": must not be null`,
		set + `"resources":{"cpu":"-1"}`:                               "negative",
		set + "\"spread\":\"\xff\"":                                    "not UTF-8",
		set + `"x":` + strings.Repeat(`{"x":`, 99) + "null" + strings.Repeat("}", 99): "nested too deep",
		job + `"retention":"0s"`:                "its default",
		job + `"search":{"steps":0}`:            `"search.steps"`,
		group + `"pools":[]}]`:                  `"groups.0.pools"`,
		group + `"maxPer":{"Worker":1}}]`:       `did you mean "worker"?`,
		queue + `"users":[]`:                    `"users"`,
		queue + `"weight":0`:                    `"weight"`,
		worker + `"weight":0`:                   `"weight"`,
		worker + `"labels":{"a":"1","a":"2"}`:   `"labels.a": is given twice`,
		request + `"2300-01-01T00:00:00Z"`:      "must be in a year from 1970 to 2199",
		request + `"2030-01-01T00:00:00+25:00"`: "not a valid record",
	} {
		kind, fields, _ := strings.Cut(fields, " ")
		_, refusal := manifest.Parse(manifest.File{Data: []byte(`{"kind":"` + kind + `",` + fields + "}")})
		err := records.Decode([]byte(`{"format":1,`+fields+"}"), map[string]records.Record{
			"PartitionSet": &records.SetRecord{}, "Job": &records.JobRecord{}, "Queue": &records.QueueRecord{},
			"Worker": &records.WorkerRecord{}, "Reservation": &records.ReservationRecord{},
		}[kind])
		if want == "" {
			require.NoError(t, refusal, fields)
			require.NoError(t, err, fields)
		} else {
			require.Error(t, refusal, fields)
			require.ErrorContains(t, err, want, fields)
		}
	}
}

func TestTimeThatCannotBeWrittenAgainIsRefused(t *testing.T) {
	const time = `"2030-01-01T00:00:00+24:00"`
	require.Error(t, records.Decode([]byte(`{"format":1,"name":"r","user":"u","stages":[{"duration":"1h"}],"deadline":`+time+"}"), &records.ReservationRecord{}))
	require.Error(t, records.Decode([]byte(`{"format":1,"state":"running","started":`+time+"}"), &records.JobStatusRecord{}))
}

func TestMisspeltDirectiveIsRefused(t *testing.T) {
	require.ErrorContains(t, records.Decode([]byte(`{"format":1,"drainig":true}`), &records.RestrictionRecord{}), `"drainig": is not a known field`)
}

func TestStatusThatNamesNoPathAsItsQueueIsRefused(t *testing.T) {
	require.ErrorContains(t, records.Decode([]byte(`{"format":1,"state":"running","draw":{"queue":"a"}}`), &records.JobStatusRecord{}), "draw.queue")
	require.ErrorContains(t, records.Decode([]byte(`{"format":1,"state":"running","admittedTo":"a"}`), &records.JobStatusRecord{}), "admittedTo")
}

func TestNothingIsKeptOfAReportThatIsRefused(t *testing.T) {
	value := []byte(`{"format":1,"holdings":[{"user":"u","job":"j","group":"g","set":"s","role":"primary","token":5,"state":"ready",` +
		`"indexes":[0],"partitions":["0"]}]}`)
	tasks, err := records.DecodeTaskReport(pageKey, value)
	require.EqualError(t, err, "incarnation is missing")
	require.Zero(t, tasks)
	replicas, err := records.DecodeReport(pageKey, value)
	require.EqualError(t, err, "incarnation is missing")
	require.Zero(t, replicas)
}
