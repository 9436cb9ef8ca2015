package manifest

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/model"
)

//go:embed meanings.yaml
var meaningsFile []byte

// Schema returns a JSON Schema for manifests, for editors. It is made from the tables of fields that Parse reads by.
// It knows each field's type and usual spelling, but not the rules between fields, which only Parse checks.
func Schema() []byte {
	var meanings map[string]string
	if err := yaml.Unmarshal(meaningsFile, &meanings); err != nil {
		panic(err)
	}
	refer := func(name string) *schema { return &schema{Ref: "#/definitions/" + name} }
	kindIn := func(names ...string) map[string]*schema {
		return map[string]*schema{"kind": {Enum: names, Description: meanings["kind"]}}
	}
	document := &schema{Required: []string{"kind"}, Properties: kindIn(kinds...)}
	definitions := map[string]*schema{"document": document}
	for _, kind := range kinds {
		s := fields{"name": required(text(new(string)))}.with(fieldsOf(Kind(kind))).shape()
		s.Properties["kind"] = oneOf(kind)
		s.describe(kind, "", meanings)
		definitions[kind] = s
		document.AllOf = append(document.AllOf, &schema{
			If: &schema{Type: types{"object"}, Required: document.Required, Properties: kindIn(kind)}, Then: refer(kind),
		})
	}
	encoded, err := json.MarshalIndent(&schema{
		Dialect: "http://json-schema.org/draft-07/schema#", Title: "Coordinator manifest", Definitions: definitions,
		Type: types{"object", "array", "null"}, AllOf: []*schema{refer("document")},
		Items: &schema{Type: types{"object"}, AllOf: []*schema{refer("document")}},
	}, "", "  ")
	if err != nil {
		panic(err)
	}
	return append(encoded, '\n')
}

func fieldsOf(kind Kind) fields {
	return map[Kind]fields{
		Worker: workerFields(&model.Worker{}, new(int)), PartitionSet: setFields(&model.PartitionSet{}), Job: jobFields(&model.Job{}),
		Queue: queueFields(&model.Queue{}, new(*bool)), User: userFields(&model.User{}), Reservation: reservationFields(&model.Reservation{}),
		Pool: poolFields(&model.Pool{}), Assignments: {"items": new(Manifest).assignments()},
	}[kind]
}

// describe gives a field the meaning of its path, or else of its bare name, and likewise the fields beneath it.
func (s *schema) describe(path, name string, meanings map[string]string) {
	s.Description = cmp.Or(meanings[path], meanings[name])
	s.describeFields(path, meanings)
}

func (s *schema) describeFields(path string, meanings map[string]string) {
	for name, property := range s.Properties {
		property.describe(path+"."+name, name, meanings)
	}
	values, _ := s.Others.(*schema)
	for _, inner := range slices.Concat(s.AnyOf, []*schema{s.Items, values}) {
		if inner != nil {
			inner.describeFields(path, meanings)
		}
	}
}
