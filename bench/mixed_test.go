package bench_test

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/bench/mixed"
)

var mixedSeed = flag.Uint64("seed", 1, "of the mixed clusters")

// atEachSize runs a row on mixed clusters, each ten times the last, and then prints its figures side by side.
func atEachSize(b *testing.B, row func(*testing.B, *mixed.Cluster)) {
	var (
		sizes, names []string
		values       = map[string][]float64{}
	)
	for _, workers := range []int{10, 100, 1000, 10_000} {
		size := strconv.Itoa(workers) + "w"
		b.Run(size, func(b *testing.B) {
			row(b, mixed.New(*mixedSeed, workers, time.Now()))
			sizes = append(sizes, size)
			for _, f := range reported[b.Name()] {
				if values[f.name] = append(values[f.name], f.value); len(values[f.name]) == 1 {
					names = append(names, f.name)
				}
			}
			delete(reported, b.Name())
		})
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "%s\t%s\tworst growth\t\n", b.Name(), strings.Join(sizes, "\t"))
	for _, name := range names {
		fmt.Fprint(table, name, "\t")
		for _, value := range values[name] {
			fmt.Fprintf(table, "%.3f\t", value)
		}
		fmt.Fprintf(table, "%.1fx\t\n", worstGrowth(values[name]))
	}
	require.NoError(b, table.Flush())
}

// worstGrowth is the greatest ratio of a figure to the one before it, unless that is zero.
func worstGrowth(values []float64) (worst float64) {
	for i := 1; i < len(values); i++ {
		if values[i-1] > 0 {
			worst = max(worst, values[i]/values[i-1])
		}
	}
	return worst
}

// medianOf times something an odd number of times.
func medianOf(rounds int, round func(i int) time.Duration) time.Duration {
	times := make([]time.Duration, rounds)
	for i := range times {
		times[i] = round(i)
	}
	return median(times)
}
