package manifest_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func TestWhatIsPastALimitIsRefusedInLittleMemory(t *testing.T) {
	const (
		set     = "kind: PartitionSet\nname: s\n"
		job     = "kind: Job\nname: j\n"
		request = "kind: Reservation\nname: r\narrival: 2030-01-01T00:00:00Z\ndeadline: 2030-01-01T00:00:01Z\n"
	)
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n) + "]\n" }
	for want, text := range map[string]string{
		"f.yaml:4: partitions: has more entries than the limit of 250000": set + "partitions:\n" + strings.Repeat("- a\n", model.MaxEntries+1),
		"f.yaml:1: apart: has more entries than the limit of 250000":      `[{"kind":"Job","apart":` + list(`{"groups":["a"]}`, model.MaxRules+1) + "}]",
		"f.yaml:3: groups: has more entries than the limit of 50000":      job + "groups: " + list("{name: g}", model.MaxGroups+1),
		"f.yaml:5: stages: has more entries than the limit of 100":        request + "stages: " + list("{duration: 1s}", model.MaxStages+1),
		"until: makes 2001 occurrences":                                   request + "stages: [{duration: 1s}]\nevery: 1s\nuntil: 2030-01-01T00:33:20.5Z",
		"f.yaml:3: lists and mappings are nested more than 32 deep":       set + "params: " + strings.Repeat("[", manifest.MaxDepth),
		"f.yaml:1: lists and mappings are nested more than 32 deep":       strings.Repeat("- ", 1_000_000),
		"brings the documents above the limit of 1000000":                 list("1", manifest.MaxDocuments+1),
		"f.yaml:200002: brings the workers above the limit of 100000":     strings.Repeat("---\nkind: worker\n", manifest.MaxWorkers+1),
		"f.yaml:1: must be a mapping":                                     list("1", 50_000),
		"f.yaml:3: aliases make the file too large":                       job + "groups: " + "[&g {name: " + strings.Repeat("x", 1<<20) + "}," + list("*g", 100)[1:],
		"f.yaml:2: aliases make the file too large":                       "- &a " + list("x", 2000) + "- " + list("*a", 1000),
		"groups: come to 1000001 tasks":                                   job + "groups: [{name: a, count: 1000000}, {name: b}]",
		`"9.1P" is above the limit of 8Pi`:                                set + "resources: {disk: 9.1P}",
		`"Gi" is not an amount`:                                           set + "resources: {disk: Gi}",
	} {
		data := []byte(text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := manifest.Parse(manifest.File{Name: "f.yaml", Data: data})
		runtime.ReadMemStats(&after)
		require.ErrorContains(t, err, want)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(64<<20), want)
	}
}

func TestListThatCannotBeStoredIsRefusedOnlyForThat(t *testing.T) {
	file := manifest.File{Name: "f", Data: []byte("kind: PartitionSet\nname: s\npartitions:\n")}
	for i := range manifest.MaxStoredEntries + 1 {
		file.Data = fmt.Appendln(file.Data, "-", i)
	}
	_, err := manifest.ParseToStore("ana", file)
	require.EqualError(t, err, "f:4: partitions: has more entries than the limit of 100000")
	_, err = manifest.Parse(file)
	require.NoError(t, err)
}

func TestWhatIsAtALimitIsTaken(t *testing.T) {
	m, err := parse("kind: Reservation\nname: r\narrival: 2030-01-01T00:00:00Z\ndeadline: 2030-01-01T00:00:01Z\nevery: 1s\nuntil: 2030-01-01T00:33:20Z\n" +
		"stages:\n" + strings.Repeat("- {duration: 8760h, count: 1000000, resources: {m: 8Pi}}\n", model.MaxStages) +
		"---\nkind: Worker\nname: w\nonDisk: {stages: [" + strings.Repeat("a,", model.MaxStages+1) + "]}")
	require.NoError(t, err)
	require.Len(t, m.Reservations[0].Stages, model.MaxStages)
}

func TestWordsAndNumbersAreTextWhereTextIsWanted(t *testing.T) {
	for _, typed := range []string{"1", "yes", "No", "true", "1.10", "010", "0x1F", "1e3", "null", "~", ".inf", "2030-01-01", "1:30", "1_000"} {
		m, err := parse(fmt.Sprintf("kind: Worker\nname: w\nlabels:\n  %[1]s: %[1]s\n---\n"+
			"kind: PartitionSet\nname: s\npartitions:\n- %[1]s\nselector:\n  %[1]s: %[1]s\nparams:\n  %[1]s: %[1]s\n", typed))
		require.NoError(t, err, typed)
		s, want := m.PartitionSets[0], map[string]string{typed: typed}
		require.Equal(t, want, m.Workers[0].Labels)
		require.Equal(t, want, s.Params.Map())
		require.Equal(t, model.Selector{typed: {typed}}, s.Selector)
		require.Equal(t, typed, s.Partitions.At(0).Name)
	}
}

func TestFilesFromWindowsMayBeJoinedOrHoldJSON(t *testing.T) {
	m, err := parse("\ufeffkind: Pool\r\nname: a\r\n\ufeff---\r\nkind: Pool\r\nname: b\r\n---\r\n\ufeffkind: Pool\r\nname: c\r\n")
	require.NoError(t, err)
	require.Equal(t, []model.Pool{{Name: "a"}, {Name: "b"}, {Name: "c"}}, m.Pools)
	m, err = parse(asUTF16(`{"kind": "PartitionSet", "name": "s", "partitions": ["a\/b"]}`))
	require.NoError(t, err)
	require.Equal(t, "a/b", m.PartitionSets[0].Partitions.At(0).Name)
}

func TestOffsetsMayLackTheirColon(t *testing.T) {
	for _, typed := range []string{"2030-01-10T23:00:00+0100", "2030-01-10 23:00:00+01", "2030-01-10 16:30:00 -0530"} {
		parsed, err := manifest.ParseTime(typed)
		require.NoError(t, err)
		require.Equal(t, time.Date(2030, 1, 10, 22, 0, 0, 0, time.UTC), parsed)
	}
	for _, typed := range []string{"2030-01-10T23:00:00", "2030-01-10T23:00:00+100", "2030-01-10T23:00:00 CET"} {
		_, err := manifest.ParseTime(typed)
		require.Error(t, err, typed)
	}
}
