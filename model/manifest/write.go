package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/model"
)

// An Object is one document to be written, or with no spec only its comments.
type Object struct {
	// Comments come before it, a line each.
	Comments []string

	kind Kind
	spec any
}

// A Spec is what a document describes.
type Spec interface {
	model.Worker | model.PartitionSet | model.Job | model.Queue | model.User | model.Reservation | model.Pool
}

// ObjectOf makes the document that Parse reads as a spec.
func ObjectOf[S Spec](spec S) Object {
	switch s := any(spec).(type) {
	case model.Worker:
		s.Leaving, s.Restarting, s.AwaitsWelcome = false, false, false // only a running worker can say so
		return Object{kind: Worker, spec: s}
	case model.PartitionSet:
		return Object{kind: PartitionSet, spec: s}
	case model.Job:
		return Object{kind: Job, spec: s}
	case model.Queue:
		return Object{kind: Queue, spec: s}
	case model.User:
		return Object{kind: User, spec: s}
	case model.Reservation:
		return Object{kind: Reservation, spec: s}
	default:
		return Object{kind: Pool, spec: s}
	}
}

// ObjectsOf makes documents of assignments, each of a size that is quick to write and to read.
func ObjectsOf(assignments []model.Assignment) (objects []Object) {
	for items := range slices.Chunk(assignments, 1000) {
		objects = append(objects, Object{kind: Assignments, spec: struct {
			Name  string             `json:"name"`
			Items []model.Assignment `json:"items"`
		}{"current", items}})
	}
	return objects
}

// Write writes objects as YAML that Parse reads back as they were. If none has a spec it writes an empty list, since a blank file is refused.
func Write(w io.Writer, objects ...Object) error {
	var text bytes.Buffer
	written := false
	for _, o := range objects {
		if written && o.spec != nil {
			text.WriteString("---\n")
		}
		for _, comment := range o.Comments {
			fmt.Fprintln(&text, "#", escapeUnprintable(comment))
		}
		if o.spec != nil {
			if err := o.encode(&text); err != nil {
				return fmt.Errorf("write a %s: %w", o.kind, err)
			}
			written = true
		}
		if _, err := text.WriteTo(w); err != nil {
			return err
		}
	}
	if written {
		return nil
	}
	_, err := io.WriteString(w, "[]\n")
	return err
}

// escapeUnprintable keeps a comment on its line. YAML has more line breaks than \n.
func escapeUnprintable(comment string) string {
	var escaped strings.Builder
	for _, r := range comment {
		if strconv.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}

// encode goes by way of JSON, whose names and spellings are the manifest's.
func (o Object) encode(w io.Writer) error {
	encoded, err := json.Marshal(o.spec)
	if err != nil {
		return err
	}
	tokens := json.NewDecoder(bytes.NewReader(encoded))
	tokens.UseNumber()
	document, err := nextNode(tokens)
	if err != nil {
		return err
	}
	document.Style, document.Content = 0, slices.Insert(document.Content, 0, textNode("kind"), textNode(string(o.kind)))
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	return encoder.Close()
}

func nextNode(tokens *json.Decoder) (*yaml.Node, error) {
	token, err := tokens.Token()
	switch token := token.(type) {
	case string:
		return textNode(token), nil
	case json.Delim:
		return collectionNode(tokens, token)
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, err
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
	}
}

// collectionNode is on one line if it holds only a little, and no other collection.
func collectionNode(tokens *json.Decoder, opening json.Delim) (*yaml.Node, error) {
	const longestLine = 120
	node, length := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}, 0
	if opening == '{' {
		node.Kind = yaml.MappingNode
	}
	for tokens.More() {
		child, err := nextNode(tokens)
		if err != nil {
			return nil, err
		}
		if length += len(child.Value) + len(", "); child.Kind != yaml.ScalarNode || length > longestLine {
			node.Style = 0
		}
		node.Content = append(node.Content, child)
	}
	_, err := tokens.Token()
	return node, err
}

var (
	plainText = regexp.MustCompile(`^\w[\w./-]*$`)
	// Readers of YAML 1.1 take these for booleans. The encoder itself quotes whatever it would not read as text.
	oldBoolean = regexp.MustCompile(`^(?i:y|n|yes|no|on|off)$`)
)

// textNode puts all but simple words in double quotes, the one style that can hold any text.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if !plainText.MatchString(text) || oldBoolean.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
