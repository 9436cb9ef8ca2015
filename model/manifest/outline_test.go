package manifest

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

var outlines = []string{
	"a: 1\nb:\n- x\n- y: [1, 2, {c: d}]\n  z: 3\nc: {}\n---\n- - 1\n  - 2\n",
	`[{"a": "x, [y", "b": ["\", ", 'it''s, ']}, {"c":[1,2,],"d":{"e":null}}]`,
	"a: |\n  - [not, a list\n  b: c\nd: it's [plain, text\n  - and goes on\ne: f # [a, comment\n",
	"- &x {a: b}\r\n- !!map\r\n  <<: *x\r\n  'c d': http://e:1/#f\r\n- &y\r\n  - 1\r\n",
	"%YAML 1.1\n---\n\"a\": \"b\n  c: [\"\n...\n",
}

// entriesOf has the parser count them.
func entriesOf(data []byte) (entries int, err error) {
	var count func(*yaml.Node)
	count = func(node *yaml.Node) {
		switch node.Kind {
		case yaml.MappingNode:
			entries += len(node.Content) / 2
		case yaml.SequenceNode:
			entries += len(node.Content)
		default:
		}
		for _, child := range node.Content {
			count(child)
		}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return 0, err
		}
		count(&root)
	}
}

func TestOutlineCountsAsTheParserDoes(t *testing.T) {
	for _, text := range outlines {
		want, err := entriesOf([]byte(text))
		require.NoError(t, err, text)
		o := outline{file: File{Data: []byte(text)}}
		require.NoError(t, o.check())
		require.Equal(t, want, o.entries, text)
	}
}

func FuzzOutlineNeverCountsTooMany(f *testing.F) {
	for _, seed := range outlines {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		o := outline{file: File{Data: asUTF8(data)}}
		_ = o.check()
		if most, err := entriesOf(o.file.Data); err == nil {
			require.LessOrEqual(t, o.entries, most)
		}
	})
}
