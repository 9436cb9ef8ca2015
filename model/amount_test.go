package model_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestAmounts(t *testing.T) {
	for _, test := range []struct {
		typed, printed string
		thousandths    model.Amount
	}{
		{"2", "2", 2000},
		{"0.5", "500m", 500},
		{"1m", "1m", 1},
		{"4Gi", "4Gi", 4000 << 30},
		{"1e3", "1k", 1e6},
		{"0", "0", 0},
		{"8Pi", "8Pi", 8000 << 50},
	} {
		amount, err := model.ParseAmount(test.typed)
		require.NoError(t, err)
		require.Equal(t, test.thousandths, amount)
		require.Equal(t, test.printed, amount.String())
	}
}

func TestBadAmounts(t *testing.T) {
	for typed, want := range map[string]string{
		"4GB": "not an amount", "": "not an amount", "-1": "negative", "0.0001": "finer", "9Pi": "limit", "1e-999999999": "out of range",
	} {
		_, err := model.ParseAmount(typed)
		require.ErrorContains(t, err, want)
	}
}
