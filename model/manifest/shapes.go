package manifest

import (
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A schema has the keywords of JSON Schema, draft 7, that manifests need.
type schema struct {
	Dialect     string   `json:"$schema,omitempty"`
	Ref         string   `json:"$ref,omitempty"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Type        types    `json:"type,omitempty"`
	Enum        []string `json:"enum,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Format      string   `json:"format,omitempty"`
	Minimum     *int64   `json:"minimum,omitempty"`
	Above       *int64   `json:"exclusiveMinimum,omitempty"`
	Maximum     *int64   `json:"maximum,omitempty"`

	Items      *schema            `json:"items,omitempty"`
	Required   []string           `json:"required,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	// Others is false, or the *schema of the values of a mapping.
	Others any `json:"additionalProperties,omitempty"`

	AnyOf       []*schema          `json:"anyOf,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	If          *schema            `json:"if,omitempty"`
	Then        *schema            `json:"then,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

type types []string

func (f fields) shape() *schema {
	s := &schema{Type: types{"object"}, Properties: map[string]*schema{}, Others: false}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if s.Properties[name] = f[name].shape(); f[name].required {
			s.Required = append(s.Required, name)
		}
	}
	return s
}

func listOf(item *schema) *schema     { return &schema{Type: types{"array"}, Items: item} }
func mappingOf(value *schema) *schema { return &schema{Type: types{"object"}, Others: value} }

// either joins a scalar with a list or an object. Editors explain a fault in one schema better than in a choice of two.
func either(scalar, other *schema) *schema {
	other.Type, other.Minimum, other.Maximum = slices.Concat(scalar.Type, other.Type), scalar.Minimum, scalar.Maximum
	return other
}

func aboveZero(s *schema) *schema {
	s.Minimum, s.Above = nil, new(int64(0))
	return s
}

// textShape takes 1 and true too, as text does.
func textShape[T ~string]() *schema {
	switch any(T("")).(type) {
	case model.Policy:
		return oneOf(model.Pack, model.Spread)
	case model.Order:
		return oneOf(model.DRF, model.FIFO)
	case model.StageOrder:
		return oneOf(model.AllStages, model.AnyStage, model.Sequence, model.NoGap)
	case model.Leaning:
		return oneOf(model.Late, model.Early)
	case model.Expiry:
		return oneOf(model.MoveOnExpiry, model.StopOnExpiry)
	case model.Role:
		return oneOf(model.Primary, model.Standby)
	default:
		return &schema{Type: types{"string", "number", "boolean"}}
	}
}

func oneOf[T ~string](words ...T) *schema {
	s := &schema{}
	for _, word := range words {
		s.Enum = append(s.Enum, string(word))
	}
	return s
}

func textsShape() *schema       { return listOf(textShape[string]()) }
func textOrTextsShape() *schema { return either(textShape[string](), textsShape()) }
func booleanShape() *schema     { return &schema{Type: types{"boolean"}} }
func numberShape() *schema      { return &schema{Type: types{"number"}, Minimum: new(int64(0))} }
func timeShape() *schema        { return &schema{Type: types{"string"}, Format: "date-time"} }

const decimal = `([0-9]+\.?[0-9]*|\.[0-9]+)`

func amountShape() *schema {
	return &schema{Type: types{"string", "number"}, Minimum: new(int64(0)), Pattern: `^\+?` + decimal + `([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$`}
}

func durationShape() *schema { return spanShape("") }
func waitShape() *schema     { return spanShape("|never") }

// spanShape takes no number but 0, which needs no unit.
func spanShape(alternatives string) *schema {
	return &schema{
		Type: types{"string", "integer"}, Minimum: new(int64(0)), Maximum: new(int64(0)),
		Pattern: `^(0|(` + decimal + `(ns|us|µs|ms|s|m|h))+` + alternatives + `)$`,
	}
}
