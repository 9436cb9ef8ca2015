package replayview

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/scheduling/replay"
)

func reservationRows(r *replay.Reservations) [][]string {
	if r == nil {
		return nil
	}
	verdicts := fmt.Sprintf("%d asked, %d accepted, %d refused", r.Asked, r.Accepted, r.Refused)
	deadlines := fmt.Sprintf("%d met and %d missed of those accepted", r.Met, r.Missed)
	if r.Missed > 0 {
		deadlines += fmt.Sprintf(" (first on line %d)", r.FirstMissed)
	}
	if r.Refused > 0 {
		var causes []string
		for _, cause := range slices.Sorted(maps.Keys(r.Causes)) {
			causes = append(causes, fmt.Sprint(r.Causes[cause], " ", cause))
		}
		verdicts += " (" + strings.Join(causes, ", ") + ")"
		deadlines += fmt.Sprintf("; %d met of those refused, which ran as ordinary jobs", r.MetAnyway)
	}
	rows := [][]string{{"Reservations:", verdicts}, {"Deadlines:", deadlines}}
	if made := r.MadeReservable; len(made) > 0 {
		queues := made[0]
		if len(made) > 1 {
			queues += " and " + words.Count(len(made)-1, "other queue")
		}
		rows = append(rows, []string{"Note:", "made " + queues + " reservable, with the whole cluster as capacity"})
	}
	return rows
}
