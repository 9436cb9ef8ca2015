package process

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestACommandIsRequired(t *testing.T) {
	_, err := New(Config{})
	require.Error(t, err)
}
