package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/model"
)

// A value is a node of a document, with the path that leads to it.
type value struct {
	file   string
	node   *yaml.Node
	line   int
	parent *value
	key    string // a field's name, or a position in a list
}

func rootOf(file string, node *yaml.Node) value {
	return value{file: file, node: resolve(node), line: node.Line}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (v *value) child(key string, line int, node *yaml.Node) value {
	return value{file: v.file, node: resolve(node), line: line, parent: v, key: key}
}

func (v value) position() Position { return Position{v.file, v.line} }

func (v value) isNull() bool { return v.node.Tag == "!!null" }

func (v value) path() string {
	switch {
	case v.parent == nil:
		return ""
	case v.parent.node.Kind == yaml.SequenceNode:
		return v.parent.path() + "[" + v.key + "]"
	default:
		return strings.TrimPrefix(v.parent.path()+"."+fieldName(v.key), ".")
	}
}

// fieldName makes a key fit for a message.
func fieldName(key string) string {
	return strings.Trim(fmt.Sprintf("%.*q", model.MaxNameBytes, key), `"`)
}

func (v value) fail(err error) error {
	return &Error{Position: v.position(), Field: v.path(), Err: err}
}

func (v value) missing(name string) error {
	return v.child(name, v.line, v.node).fail(errors.New("is required"))
}

// check places an error from the model at the field that it names.
func (v value) check(err error) error {
	var invalid *model.FieldError
	if !errors.As(err, &invalid) {
		return err
	}
	return v.at(invalid.Path...).fail(invalid.Err)
}

// at follows a path as far as the document has it.
func (v value) at(path ...string) value {
	if len(path) == 0 {
		return v
	}
	children, _ := v.entries()
	if v.node.Kind == yaml.SequenceNode {
		children, _ = v.items()
	}
	if i := slices.IndexFunc(children, func(child value) bool { return child.key == path[0] }); i >= 0 {
		return children[i].at(path[1:]...)
	}
	return v
}

// lineOf is that of a field, or else of the mapping that lacks it.
func (v value) lineOf(field string) int { return v.at(field).line }

func (v value) items() ([]value, error) {
	if v.node.Kind != yaml.SequenceNode {
		return nil, v.fail(errors.New("must be a list"))
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = v.child(strconv.Itoa(i), node.Line, node)
	}
	return items, nil
}

const maxMerges = 16

// entries lists a mapping's own entries, and then those that it merges in with <<.
func (v value) entries() ([]value, error) {
	entries := make([]value, 0, len(v.node.Content)/2)
	seen := map[string]*yaml.Node{} // the mapping that each key came from
	for queue, i := []*yaml.Node{v.node}, 0; i < len(queue); i++ {
		mapping := resolve(queue[i])
		if mapping.Kind != yaml.MappingNode {
			return nil, v.fail(errors.New("must be a mapping of fields to values"))
		}
		if i > maxMerges {
			return nil, v.fail(errors.New("merges too many mappings"))
		}
		for pair := range slices.Chunk(mapping.Content, 2) {
			key := resolve(pair[0])
			entry := v.child(key.Value, pair[0].Line, pair[1])
			switch from := seen[key.Value]; {
			case key.Tag == "!!merge" && entry.node.Kind == yaml.SequenceNode:
				queue = append(queue, entry.node.Content...)
			case key.Tag == "!!merge":
				queue = append(queue, entry.node)
			case from == nil:
				seen[key.Value], entries = mapping, append(entries, entry)
			case from == mapping && i == 0:
				return nil, entry.fail(errors.New("is given twice; is a --- missing between two documents?"))
			}
		}
	}
	return entries, nil
}
