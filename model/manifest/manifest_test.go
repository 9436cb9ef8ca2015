package manifest_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func parse(text string) (*manifest.Manifest, error) {
	return manifest.Parse(manifest.File{Name: "f.yaml", Data: []byte(text)})
}

const clean = `kind: Worker
name: w
count: 2
labels: {zone: 1, ssd: yes}
capacity: {cpu: 0.5, memory: 4Gi}
---
kind: PartitionSet
name: orders
partitions: [007, {name: no, replicas: 3}]
replicas: 2
`

func asUTF16(text string) string {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
	return string(data)
}

func TestEveryWayOfWritingItReadsTheSame(t *testing.T) {
	for name, text := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark":  "\ufeff" + clean,
		"UTF-16":           asUTF16(clean),
		"empty documents":  "---\n# nothing\n---\n" + clean + "---\n",
		"kind in any case": strings.ReplaceAll(clean, "PartitionSet", "partitionset"),
		"JSON list": `[{"kind": "Worker", "name": "w", "count": 2.0, "labels": {"zone": "1", "ssd": "yes"}, "capacity": {"cpu": "500m", "memory": "4Gi"}},
	{"kind": "PartitionSet", "name": "orders", "partitions": ["007", {"name": "no", "replicas": 3}], "replicas": "2"}]`,
		"anchors": `- &w {kind: Worker, name: w-0, labels: {zone: 1, ssd: yes}, capacity: {cpu: 0.5, memory: 4Gi}}
- {<<: *w, name: w-1, count: }
- {kind: PartitionSet, name: orders, partitions: [007, {name: no, replicas: 3}], replicas: 2}`,
	} {
		t.Run(name, func(t *testing.T) {
			m, err := parse(text)
			require.NoError(t, err)
			labels, capacity := map[string]string{"zone": "1", "ssd": "yes"}, model.Resources{"cpu": 500, "memory": 4000 << 30}
			require.Equal(t, []model.Worker{{Name: "w-0", Labels: labels, Capacity: capacity}, {Name: "w-1", Labels: labels, Capacity: capacity}}, m.Workers)
			require.Equal(t, []model.PartitionSet{{
				Name: "orders", Replicas: 2, Partitions: model.Partitions{Named: []model.Partition{{Name: "007"}, {Name: "no", Replicas: 3}}},
			}}, m.PartitionSets)
		})
	}
}

func TestEveryJSONEscapeIsRead(t *testing.T) {
	m, err := parse(`{"kind": "PartitionSet", "name": "s", "partitions": ["a\/b", "\ud83d\ude00", "c\\/d", "\u00e9"]}`)
	require.NoError(t, err)
	require.Equal(t, []model.Partition{{Name: "a/b"}, {Name: "😀"}, {Name: `c\/d`}, {Name: "é"}}, m.PartitionSets[0].Partitions.Named)
}

func TestErrorsNameTheLineFieldAndCause(t *testing.T) {
	const set = "kind: PartitionSet\nname: s\n"
	for text, want := range map[string]string{
		set + "partitions: 4\nreplcas: 2":                    `f.yaml:4: replcas: unknown field "replcas"; did you mean "replicas"?`,
		set + "partitions: 4\ncolour: red":                   `f.yaml:4: colour: unknown field "colour"; expected one of grace, keepServing, kind,`,
		set + "partitions:\n- a\n- naame: b":                 `f.yaml:5: partitions[1].naame: unknown field "naame"; did you mean "name"?`,
		set + "partitions:\n- a\n- a":                        `f.yaml:5: partitions[1]: "a" is listed twice`,
		set + "partitions: [\"a\\e[2J\"]":                    `f.yaml:3: partitions[0]: "a\x1b[2J" must be UTF-8 without control characters`,
		set + "partitions: 1.5":                              `f.yaml:3: partitions: must be a whole number from 0 to 5000000, not "1.5"`,
		set + "partitions: 1.000":                            `f.yaml:3: partitions: "1.000" could mean 1 or 1000; write it without the dot`,
		set + "partitions: 4\nreplicas: 0":                   `f.yaml:4: replicas: must be a whole number from 1 to 1000, not "0"`,
		set + "partitions: 3000000\nreplicas: 2":             `f.yaml:3: partitions: come to 6000000 replicas; the limit for a set is 5000000`,
		set + "partitions: 1\n" + set:                        `f.yaml:4: kind: is given twice; is a --- missing between two documents?`,
		set + "partitions: 1\n---\n" + set + "partitions: 2": `f.yaml:6: name: PartitionSet "s" is already declared at f.yaml:1`,
		set:                          `f.yaml:1: partitions: is required`,
		set + "partitions: [a":       `not valid YAML or JSON`,
		"kind: PartitonSet\nname: s": `f.yaml:1: kind: unknown kind "PartitonSet"; did you mean "PartitionSet"?`,
		"Kind: Worker":               `f.yaml:1: Kind: unknown field "Kind"; did you mean "kind"?`,
		set + "partitions:\n\t- a":   `f.yaml:4: not valid YAML or JSON: found character that cannot start any token, at or after "\t- a"`,
		"```yaml":                    "f.yaml:1: not valid YAML or JSON: found character that cannot start any token, at or after \"```yaml\"",
		set + "spread: caf\xe9\n":    "f.yaml:3: is not UTF-8",
		"name: s":                    `f.yaml:1: kind: is required`,
		"just words":                 `f.yaml:1: must be a mapping of fields to values`,
		"kind: Worker\nname: a/b":    `f.yaml:2: name: "a/b" must start with a letter or digit`,
		"kind: Worker\nname: w\ncapacity:\n  memory: 4GB":                                       `f.yaml:4: capacity.memory: "4GB" is not an amount`,
		"kind: Worker\nname: w\nlabels: {zone: [a]}":                                            `f.yaml:3: labels.zone: must be a single value`,
		"&a {kind: Worker, name: w, <<: *a}":                                                    `f.yaml:1: the alias *a stands for something that holds it`,
		"kind: Assignments\nname: now\nitems:\n- {worker: w, set: s, partition: 0, role: boss}": `f.yaml:4: items[0].role: must be primary or standby`,
	} {
		_, err := parse(text)
		require.ErrorContains(t, err, want)
	}
}

func TestEveryBadDocumentIsReported(t *testing.T) {
	_, err := parse("kind: Worker\n---\n" + clean + "---\nkind: Nothing\n")
	require.ErrorContains(t, err, "f.yaml:1: name")
	require.ErrorContains(t, err, "f.yaml:14: kind")
}

func TestAliasesCannotMultiplyAFileWithoutEnd(t *testing.T) {
	var text strings.Builder
	text.WriteString("- {kind: Assignments, name: a, items: &all [&one {worker: w, set: s, partition: 0}" + strings.Repeat(", *one", 1000) + "]}\n")
	text.WriteString(strings.Repeat("- {kind: Assignments, name: a, items: *all}\n", 1000))
	_, err := parse(text.String())
	require.ErrorContains(t, err, "aliases make the file too large")
}

func ExampleParse() {
	_, err := manifest.Parse(manifest.File{Name: "orders.yaml", Data: []byte("kind: PartitionSet\nname: orders\npartitons: 64\n")})
	fmt.Println(err)
	// Output: orders.yaml:3: partitons: unknown field "partitons"; did you mean "partitions"?
}
