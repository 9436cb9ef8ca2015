package coordinator_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/model/swf"
	"github.com/coordinator/coordinator/reservation"
)

func TestTheDocsStateTheLimits(t *testing.T) {
	page, err := os.ReadFile("docs/limits.md")
	require.NoError(t, err)
	row := message.NewPrinter(language.English).Sprintf
	for _, want := range []string{
		row("command | %d MiB, %d documents, and %d entries", manifest.MaxFileBytes>>20, manifest.MaxDocuments, manifest.MaxFileEntries),
		row("declare | %d workers, %d replicas and %d tasks |", manifest.MaxWorkers, manifest.MaxReplicas, manifest.MaxTasks),
		row("expand to | %d values;", manifest.MaxAliased),
		row("Nesting | %d deep |", manifest.MaxDepth),
		row("Assignments | %d |", manifest.MaxAssignments),
		row("log | %d jobs, %d lines of %d KiB, and %d MiB", swf.MaxRecords, swf.MaxLines, swf.MaxLineBytes>>10, swf.MaxBytes>>20),
		row("label | %d bytes |", model.MaxNameBytes),
		row("`accepts` | %d |", model.MaxLabels),
		row("Resources | %d |", model.MaxResources),
		row("rules | %d |", model.MaxRules),
		row("rules | %d |", model.MaxEntries),
		row("`apply` | %d |", manifest.MaxStoredEntries),
		row("group, as JSON | %d KiB |", model.MaxParamsBytes>>10),
		row("duration | %d days |", time.Duration(model.MaxDuration)/(24*time.Hour)),
		fmt.Sprintf("years %d to %d |", model.FirstYear, model.LastYear),
		fmt.Sprintf("load | %g |", model.MaxLoad),
		row("worker's weight | %v to %d |", model.MinWeight, model.MaxWeight),
		row("devices | %d |", model.MaxDevices),
		row("`onDisk`, as JSON | %d MiB |", model.MaxOnDiskBytes>>20),
		row("queue's weight | %v to %d |", model.MinQueueWeight, model.MaxQueueWeight),
		row("`users` | %d |", model.MaxQueueUsers),
		row("partition | %d |", model.MaxReplicasPerPartition),
		row("manifest | %d |", model.MaxReplicasPerSet),
		row("job | %d tasks and %d groups |", model.MaxTasksPerJob, model.MaxGroups),
		row("`avoid` | %d |", model.MaxAsks),
		row("reservation | %d stages of %d tasks, and %d occurrences", model.MaxStages, model.MaxTasksPerJob, model.MaxOccurrences),
		row("`step` | %s and %s |", model.MinEvery.String(), model.MinStep.String()),
		row("reservation, as stored | %d KiB |", records.MaxRequestBytes>>10),
		row("bookings | %d MiB as stored, and %d seats |", reservation.MaxStatusBytes>>20, reservation.MaxSeats),
		row("object, as stored | %d KiB |", batch.MaxBytes>>10),
		"amount | " + model.MaxAmount.String() + " |",
	} {
		require.Contains(t, string(page), want)
	}
}
