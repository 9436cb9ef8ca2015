package e2e_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/scheduling"
)

// reservationOf asks for a gang of so many cpus, for the whole of an hour.
func reservationOf(user, name string, tasks int) string {
	return fmt.Sprintf(`
- {kind: Reservation, user: %s, name: %s, queue: root.plan, arrival: 2100-01-01T12:00:00Z, deadline: 2100-01-01T13:00:00Z,
   stages: [{resources: {cpu: 1}, count: %[3]d, gang: %[3]d, duration: 1h}]}`, user, name, tasks)
}

func TestReservationCommandsSayWhatTheyDid(t *testing.T) {
	f := startFleet(t)
	f.join("w", "--capacity", "cpu=4")
	const (
		queue = "- {kind: Queue, name: root.plan, reservable: {capacity: {cpu: 4}}}"
		job   = "\n- {kind: Job, user: bo, name: j, reservation: r, groups: [{name: g, stage: 1, resources: {cpu: 9}}]}"
	)
	anas, bos := reservationOf("ana", "r", 3), reservationOf("bo", "r", 2)
	runSteps(t, f.Cluster, []ctlStep{
		{anas, "apply -f -", 2, `^coordctl: standard input:2: queue: there is no queue "root.plan"`},
		{anas, "plan -f -", 2, `^coordctl: standard input:2: queue: there is no queue "root.plan"`},
		{queue + anas + bos, "plan --full -f -", 0, `\nana/r +root.plan +accepted +1 +-\nbo/r +root.plan +refused +0 .*\n\nBOOKING OF.*\nana/r +0 +3 +2100-`},
		{queue + anas, "apply -f -", 0, "^queue root.plan created\nreservation ana/r created; accepted: 3 tasks from 2100-.* to 2100-.*\n$"},
		{anas, "apply -f - -o json", 0, `^\[{"kind":"Reservation","user":"ana","name":"r","result":"unchanged","state":"accepted",.*"accepted":true,"bookings":\[{"stage":0,`},
		{bos + job, "apply -f -", 1, "^reservation bo/r created; refused .infeasible.: .*earliest deadline that would be accepted is 2100-.*\njob bo/j skipped; "},
		{bos, "apply -f - -o json", 1, `"accepted":false,"bookings":\[\],"cause":"\w+",.*"earliestDeadline":"2100-01-01T14:00:00Z"`},
		{reservationOf("ana", "r", 5), "apply -f -", 1, "^reservation ana/r changed; update refused .*: .*; the old booking stands\n"},
		{"", "get reservations", 0, "^USER .*\nana +r +root.plan +accepted +2100-.* update refused .*: .*\nbo +r +root.plan +refused +- +- .*\n$"},
		{"", "explain reservation ana/r", 0, "(?s)\nUpdate refused: .*\n0 +3 +3 +1h +cpu=1 .* 3 on w\n\nLATELY"},
		{"", "wait reservation r", 1, "ambiguous; say which of ana/r, bo/r"},
		{"", "wait reservation bo/r", 1, "^coordctl: reservation bo/r refused "},
		{"", "status", 0, "\nReservations: +1\n"},
		{"", "explain queue root.plan", 0, "\nReservable: +cpu=4, in steps of 1s\n"},
		{"", "timeline", 0, "(?s)^root.plan from .*\ncpu: at most 3 booked and 1 free.*\nana/r │ +━\n$"},
		{"", "timeline root.plan --from 2100-01-01T12:30:00Z --for 1h -o json", 0, `"levels":\[{"at":"2100-01-01T12:30:00Z","booked":{"cpu":"3"},"free":{"cpu":"1"}},{"at":"2100-01-01T13:00:00Z"`},
		{reservationOf("cy", "one", 1), "plan -f - --timeline", 0, "(?s)at most 4 booked and 0 free.*note: reservation bo/r: refused"},
		{"", "delete queue root.plan", 1, `in use by 1 reservation that has not ended \(ana/r\)`},
		{"", "delete reservation ana/r", 0, "^reservation ana/r deleted\n$"},
		{bos + job, "apply -f - --detach", 0, "^reservation bo/r changed\njob bo/j created\nnote: standard input:4: group g .* names stage 1"},
		{"", "wait reservation r", 0, "^reservation bo/r accepted: 2 tasks"},
		{"", "wait", 0, "settled"},
		{"", "get jobs --queue root.plan", 0, "\nbo +j +root.plan +waiting "},
		{"", "explain reservation r", 0, "\nbo +j +root.plan +waiting "},
		{"", "move j root.default", 0, "moved to root.default; it draws on its reservation only in root.plan"},
		{"", "get reservation ana/r", 1, "not found"},
	})

	f.declare("root.plan", "reservable: {capacity: {cpu: 4}, grace: 1ms}")
	f.Workers[0].Stop()
	require.Contains(t, f.awaitText("status", "Dropped:"), " reservation bo/r: ")
	f.Coordinators[0].Stop()
	runSteps(t, f.Cluster, []ctlStep{
		{anas, "apply -f - --timeout 100ms", 1, "^reservation ana/r created\nNo coordinator is running.*\n.*it is stored, but has no verdict after 100ms"},
		{"", "get reservation ana/r -o json", 0, `^\[{"name":"r","user":"ana","queue":"root.plan","state":"pending","accepted":false,"bookings":\[\],.*"spec":{`},
	})
}

var nightlyExample, _ = filepath.Abs("../examples/nightly")

func nightlyFiles(names ...string) (args []string) {
	for _, name := range names {
		args = append(args, "-f", filepath.Join(nightlyExample, name+".yaml"))
	}
	return args
}

func TestNightlyExampleEndsAtSixInBerlinAsSummerTimeBegins(t *testing.T) {
	t.Parallel()
	args := append([]string{"plan", "--offline", "--at", "2027-03-26T12:00:00Z", "-o", "json"}, nightlyFiles("cluster", "queue", "reservation", "job")...)
	result := harness.Coordctl(t, "", args...)
	require.Zero(t, result.Status)
	require.Empty(t, result.Stderr)
	var plan scheduling.Plan
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &plan))
	var ends []string
	for _, b := range plan.Reservations[0].Bookings {
		if b.Stage == 2 {
			ends = append(ends, b.End.Format(time.RFC3339))
		}
	}
	require.Equal(t, []string{"2027-03-27T05:00:00Z", "2027-03-28T04:00:00Z"}, ends[:2])
	require.Equal(t, 29, plan.Jobs[0].Later)
	require.Equal(t, "root.data", plan.Jobs[0].Queue)
}

func TestNightlyJobBetweenTwoRuns(t *testing.T) {
	f := startFleet(t)
	f.join("w", "--capacity", "cpu=32", "--capacity", "memory=128Gi", "--", "true")
	// Whatever the time, tonight's window has arrived, and has room.
	now := time.Now()
	f.Run(fmt.Sprintf(`{kind: Reservation, user: ana, name: nightly, queue: root.data, every: 24h, arrival: %s, deadline: %s,
		stages: [&s {resources: {cpu: 4, memory: 8Gi}, duration: 1m}, *s, *s]}`, now.Add(-time.Hour).Format(time.RFC3339), now.Add(time.Hour).Format(time.RFC3339)),
		append([]string{"apply", "-f", "-"}, nightlyFiles("queue", "job")...)...)
	again := "apply -f " + nightlyFiles("job")[1]
	runSteps(t, f.Cluster, []ctlStep{
		{"", "wait job pipeline", 0, "^job ana/pipeline succeeded; tasks: 29 succeeded; it runs again at "},
		{"", again, 0, "^job ana/pipeline unchanged; its last run has ended as succeeded, and it runs again at "},
		{"", "explain job pipeline", 0, "\nNext run: "},
		{"", "delete queue root.data", 1, "1 job that has not ended"},
		{"", "cancel pipeline", 0, "^job ana/pipeline cancelled; its last run stays as succeeded, and there will be no more\n$"},
		{"", "wait", 0, "settled"},
		{"", again, 0, "runs again only with 'coordctl rerun"},
		{"", "rerun pipeline", 0, "resubmitted"},
		{"", "wait job pipeline", 0, "29 succeeded; it runs again at "},
	})
}
