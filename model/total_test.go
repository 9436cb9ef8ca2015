package model_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestTotalsAreReadable(t *testing.T) {
	for exact, want := range map[string]string{
		"0": "0", "500m": "0.5", "3333m": "3.333", "2048": "2048", "1048575": "1048575",
		"4Gi": "4Gi", "500M": "500M", "1536Mi": "1.5Gi", "3579139413333m": "3.3Gi", "4294967297": "4Gi", "123456789012345678901234": "107081.7Ei",
	} {
		var total model.Total
		require.NoError(t, total.UnmarshalText([]byte(exact)))
		require.Equal(t, want, total.Readable(), exact)
	}
}
