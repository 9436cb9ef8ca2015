package bench_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

// An instance is a manifest whose answer is known: placed, infeasible, or most if the score is the count placed.
type instance struct {
	name, expect string
	manifest     []byte
}

// readInstances reads the folder that PLACEMENT names. Its expected.tsv gives each one's file, and in the fifth column its answer.
func readInstances(b *testing.B) (instances []instance) {
	folder := os.Getenv("PLACEMENT")
	if folder == "" {
		b.Skip("PLACEMENT names no folder of instances")
	}
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if require.NoError(b, err); strings.HasSuffix(name, ".gz") {
			unzipped, err := gzip.NewReader(bytes.NewReader(data))
			require.NoError(b, err)
			data, err = io.ReadAll(unzipped)
			require.NoError(b, err)
		}
		return data
	}
	table := csv.NewReader(bytes.NewReader(read("expected.tsv")))
	table.Comma = '\t'
	rows, err := table.ReadAll()
	require.NoError(b, err)
	for _, row := range rows[1:] {
		instances = append(instances, instance{name: row[0], expect: row[4], manifest: read(row[0])})
	}
	return instances
}

// solve runs coordctl on the instance, and has the checker judge the plan. The time is the whole command's.
func (in instance) solve(b *testing.B, limit time.Duration) (answered bool, placed int, took time.Duration) {
	var output harness.Result
	took = timed(func() {
		output = harness.Coordctl(b, string(in.manifest), "plan", "--offline", "-f", "-", "-o", "json", "--time-limit", limit.String())
	})
	require.Zero(b, output.Status, output.Stderr)
	var plan scheduling.Plan
	require.NoError(b, json.Unmarshal([]byte(output.Stdout), &plan))
	m, err := manifest.ParseAs(plan.Jobs[0].User, manifest.File{Name: in.name, Data: in.manifest})
	require.NoError(b, err)
	load := workload{Workers: m.Workers, Jobs: m.Jobs}
	load.requireValid(b, plan.Assignments)

	placed, proved := len(plan.Assignments), false
	for _, job := range plan.Jobs {
		proved = proved || job.Cause == model.Infeasible
	}
	require.False(b, proved && in.expect == "placed", "%s is feasible", in.name)
	require.False(b, placed > 0 && in.expect == "infeasible", "%s is infeasible", in.name)
	return proved || placed == load.tasks(), placed, took
}

// BenchmarkPlacement counts the public instances that are answered within each limit.
func BenchmarkPlacement(b *testing.B) {
	for _, limit := range []time.Duration{time.Second, 10 * time.Second} {
		b.Run(limit.String(), func(b *testing.B) {
			answers, decidable := 0, 0
			for _, in := range readInstances(b) {
				answered, placed, took := in.solve(b, limit)
				if in.expect != "most" {
					decidable++
				}
				if answered && in.expect != "most" {
					answers++
				}
				if !answered || in.expect == "most" || took > time.Second/2 {
					fmt.Fprintf(b.Output(), "%-44s %7.0f ms; answered %v; %d placed\n", in.name, milliseconds(took), answered, placed)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(answers), "answered")
			b.ReportMetric(float64(decidable), "decidable")
		})
	}
}
