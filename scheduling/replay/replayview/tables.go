// Package replayview shows a replay to people: as rows of text, and as a page of charts.
package replayview

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/replay"
)

// Summary gives the figures of the whole replay, each beside its label.
func Summary(r replay.Report) [][]string {
	cluster := words.Count(r.Workers, "worker") + " with " + number(r.CPU) + " cpu for jobs"
	if r.ReplicaCPU > 0 {
		cluster += ", besides " + number(r.ReplicaCPU) + " that partition sets take"
	}
	rows := [][]string{{"Cluster:", cluster}, {"Jobs:", fmt.Sprintf("%d in %v", r.Jobs, r.Span)}}
	if r.CutShort > 0 {
		rows = append(rows, []string{"Cut short:", fmt.Sprintf("%d of those, at the time asked for", r.CutShort)})
	}
	for _, skip := range r.Skipped {
		rows = append(rows, []string{"Left out:", skip.String()})
	}
	if r.Jobs == 0 {
		return rows
	}
	rows = append(rows,
		[]string{"Utilisation:", fmt.Sprintf("%v (%v cpu-hours)", r.Utilisation, r.Work)},
		[]string{"Wait:", r.Wait.String()},
		[]string{"Slowdown:", r.Slowdown.String()},
		[]string{"Preemptions:", fmt.Sprintf("%d, which lost %v cpu-hours", r.Preemptions, r.Lost)},
	)
	rows = append(rows, reservationRows(r.Reservations)...)
	hasAll := func(q replay.Row) bool { return q.Name == model.DefaultQueue && q.Jobs == r.Jobs }
	if len(r.Queues) > len((&model.Queues{}).Names()) && slices.ContainsFunc(r.Queues, hasAll) {
		rows = append(rows, []string{"Note:", "every job went to " + model.DefaultQueue + "; list users such as u1 in the queues, or see --send, --rename and --queue-by"})
	}
	return rows
}

func number(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// Table has a header, whose first column is given, unless it has no rows either.
func Table(first string, rows []replay.Row) [][]string {
	if len(rows) == 0 {
		return nil
	}
	table := [][]string{{first, "JOBS", "CPU-HOURS", "SHARE", "MEAN WAIT", "MEDIAN", "P95", "MAX", "SLOWDOWN", "PREEMPTED", "LOST"}}
	for _, r := range rows {
		cells := make([]string, len(table[0]))
		if cells[0], cells[1] = r.Name, strconv.Itoa(r.Jobs); r.Jobs > 0 {
			for i, figure := range []any{r.Work, r.Share, r.Wait.Mean, r.Wait.Median, r.Wait.P95, r.Wait.Max, r.Slowdown.Mean, r.Preemptions, r.Lost} {
				cells[2+i] = fmt.Sprint(figure)
			}
		}
		table = append(table, cells)
	}
	return table
}
