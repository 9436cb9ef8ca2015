package manifest_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func TestWhatOnlyARunningWorkerSaysIsNotWritten(t *testing.T) {
	var running, plain bytes.Buffer
	require.NoError(t, manifest.Write(&running, manifest.ObjectOf(model.Worker{Name: "w", Leaving: true, Restarting: true, AwaitsWelcome: true})))
	require.NoError(t, manifest.Write(&plain, manifest.ObjectOf(model.Worker{Name: "w"})))
	require.Equal(t, plain.String(), running.String())
}
