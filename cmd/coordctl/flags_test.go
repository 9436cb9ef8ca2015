package main

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// workerOf reads a command line as far as the worker that it describes.
func workerOf(line ...string) (spec model.Worker, arguments []string, err error) {
	command := workerCommand()
	command.Action = func(c *cli.Context) (err error) {
		spec, err = workerSpec(c)
		arguments = c.Args().Slice()
		return err
	}
	app := &cli.App{Commands: []*cli.Command{command}, Writer: io.Discard, ErrWriter: io.Discard, DisableSliceFlagSeparator: true}
	err = app.Run(flagsFirst(app, line))
	return spec, arguments, err
}

func FuzzWorkerFlags(f *testing.F) {
	f.Add("zone=a,ssd=", "cpu=500m,memory=4Gi", "gpu=0,1", "--label")
	f.Add("a=b=c", "cpu=1e3", "gpu=-f", "--")
	f.Add("=", "cpu", "gpu=0,0", "")
	f.Fuzz(func(t *testing.T, labels, capacity, devices, argument string) {
		spec, arguments, err := workerOf("coordctl", "--label", labels, "worker", "--name", "w", "--capacity", capacity, "--devices", devices, "--", "run", argument)
		if err != nil {
			return
		}
		require.Equal(t, []string{"run", argument}, arguments)
		for key, value := range spec.Labels {
			require.True(t, slices.ContainsFunc(strings.Split(labels, ","), func(pair string) bool { return strings.TrimSpace(pair) == strings.TrimSpace(key+"="+value) }))
		}
		registered, err := records.DecodeWorker(records.Key{Name: "w"}, records.Encode(&records.WorkerRecord{Worker: spec}))
		require.NoError(t, err)
		require.Equal(t, spec.WithDefaults(), registered)
	})
}
