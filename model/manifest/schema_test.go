package manifest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/model/manifest"
)

func TestCommittedSchemaIsCurrent(t *testing.T) {
	committed, err := os.ReadFile("../../docs/manifest.schema.json")
	require.NoError(t, err)
	require.True(t, bytes.Equal(committed, manifest.Schema()), "run: go run ./cmd/coordctl schema > docs/manifest.schema.json")
}

// validator checks each document of a file, as an editor does.
func validator(t *testing.T) func(text []byte) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(manifest.Schema()))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("manifest.schema.json", document))
	schema := compiler.MustCompile("manifest.schema.json")
	return func(text []byte) (faults error) {
		for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
			var value any
			if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
				return faults
			} else if err != nil {
				return err
			}
			asJSON, err := json.Marshal(value)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(asJSON, &value))
			faults = errors.Join(faults, schema.Validate(value))
		}
	}
}

func TestSchemaAcceptsEveryManifestInTheExamplesAndTheManual(t *testing.T) {
	validate, checked := validator(t), 0
	files, _ := filepath.Glob("../../examples/*/*.yaml")
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range slices.Concat(files, pages, []string{"testdata/fleet.yaml"}) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		blocks := [][][]byte{{nil, text}}
		if filepath.Ext(path) == ".md" {
			blocks = regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(text, -1)
		}
		for _, block := range blocks {
			// Some are for other programs.
			if _, err := manifest.Parse(manifest.File{Name: path, Data: block[1]}); err == nil {
				require.NoError(t, validate(block[1]), path)
				checked++
			}
		}
	}
	require.Greater(t, checked, 10)
}

func TestSchemaAndParserBothRejectTypos(t *testing.T) {
	validate := validator(t)
	for _, text := range []string{
		`{kind: PartitonSet, name: s, partitions: 1}`, `{name: s}`, `{kind: PartitionSet, name: s}`, `[{kind: Pool, name: p, lends: true}]`,
		`{kind: PartitionSet, name: s, partitions: 1, replica: 2}`, `{kind: PartitionSet, name: s, partitions: 1, replicas: 0}`,
		`{kind: PartitionSet, name: s, partitions: [{name: a, lode: 1}]}`, `{kind: PartitionSet, name: s, partitions: 1, grace: 30}`,
		`{kind: Job, name: j, groups: [{name: g, resources: {memory: 4GB}}]}`, `{kind: Job, name: j, policy: pak, groups: [{name: g}]}`,
		`{kind: Job, name: j, groups: [{name: g, locality: [{rak: r}]}]}`, `{kind: Queue, name: root.a, weight: 0}`,
		`{kind: Queue, name: root.a, pools: {gpu: {mx: {gpu: 1}}}}`, `{kind: Queue, name: root.a, preemption: {belowMin: nevr}}`,
		`{kind: Reservation, name: r, deadline: tomorrow, stages: [{duration: 1h}]}`, `{kind: Worker, name: w, labels: [a]}`,
		`{kind: Assignments, name: a, items: [{worker: w, set: s}]}`,
	} {
		_, err := manifest.Parse(manifest.File{Name: "typo", Data: []byte(text)})
		require.Error(t, err, text)
		require.Error(t, validate([]byte(text)), text)
	}
}

func TestEveryFieldThatIsReadHasADescription(t *testing.T) {
	type node struct {
		Description             string
		Type, Enum              json.RawMessage
		Properties, Definitions map[string]*node
		Items                   *node
		AnyOf                   []*node
	}
	var (
		root node
		walk func(path string, n *node)
	)
	walk = func(path string, n *node) {
		for name, field := range n.Properties {
			require.True(t, field.Description != "" || field.Type == nil && field.Enum == nil, path+"."+name)
			walk(path+"."+name, field)
		}
		for _, inner := range append(n.AnyOf, n.Items) {
			if inner != nil {
				walk(path, inner)
			}
		}
	}
	require.NoError(t, json.Unmarshal(manifest.Schema(), &root))
	require.Contains(t, root.Definitions["Job"].Properties, "groups")
	for kind, definition := range root.Definitions {
		walk(kind, definition)
	}
}
