package model_test

import (
	"math"
	"math/big"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

var amountParts = regexp.MustCompile(`^(.*?)(n|u|m|k|M|G|T|P|E|Ki|Mi|Gi|Ti|Pi|Ei)?$`)

// thousandthsOf works an amount out in exact fractions.
func thousandthsOf(text string) (*big.Rat, bool) {
	factors := map[string]string{
		"n": "1e-6", "u": "1e-3", "m": "1", "": "1e3", "k": "1e6", "M": "1e9", "G": "1e12", "T": "1e15", "P": "1e18", "E": "1e21",
		"Ki": "1000p10", "Mi": "1000p20", "Gi": "1000p30", "Ti": "1000p40", "Pi": "1000p50", "Ei": "1000p60",
	}
	parts := amountParts.FindStringSubmatch(text)
	factor, _ := new(big.Rat).SetString(factors[parts[2]])
	number, ok := new(big.Rat).SetString(parts[1])
	if !ok {
		return nil, false
	}
	return number.Mul(number, factor), true
}

func FuzzAmount(f *testing.F) {
	for _, seed := range []string{"2", "0.5", "500m", "4Gi", "1.5Ki", "8Pi", "9223372036854775", "1e3", "1e-999999999", "-0", ".", "Gi", "0.0009999999999", "1E"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := model.ParseAmount(text)
		if err != nil {
			return
		}
		exact, isNumber := thousandthsOf(text)
		require.True(t, isNumber)
		off, _ := exact.Sub(exact, big.NewRat(int64(amount), 1)).Float64()
		require.InDelta(t, 0, off, 1e-6, "only what is finer than a billionth may be rounded")
		again, err := model.ParseAmount(amount.String())
		require.NoError(t, err)
		require.Equal(t, amount, again)

		total, read := model.TotalOf(amount, math.MaxInt32), model.Total{}
		require.NoError(t, read.UnmarshalText([]byte(total.String())))
		require.Equal(t, total, read)
	})
}

func FuzzWait(f *testing.F) {
	for _, seed := range []string{"90s", "1h30m", "never", "-1ns", "8760h", "8761h", "1.5us", "0"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var wait, again model.Wait
		if wait.UnmarshalText(text) != nil {
			return
		}
		require.Equal(t, string(text) == "never", wait < 0)
		require.LessOrEqual(t, model.Duration(wait), model.MaxDuration)
		require.NoError(t, again.UnmarshalText([]byte(wait.String())))
		require.Equal(t, wait, again)
	})
}
