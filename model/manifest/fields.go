package manifest

import (
	"errors"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
)

// A field reads one value into its place.
type field struct {
	read     func(value) error
	required bool
	// shape says in JSON Schema what read takes.
	shape func() *schema
}

func (f field) shaped(shape func() *schema) field {
	f.shape = shape
	return f
}

type fields map[string]field

var ignored = field{read: func(value) error { return nil }, shape: func() *schema { return &schema{} }}

func required(f field) field { return field{read: f.read, required: true, shape: f.shape} }

func (f fields) with(more fields) fields {
	maps.Copy(more, f)
	return more
}

// object reads a mapping that has only the known fields. One that is left empty counts as left out.
func (v value) object(known fields) error {
	entries, err := v.entries()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		f, found := known[entry.key]
		if !found {
			return entry.fail(suggest.Unknown("field", entry.key, slices.Sorted(maps.Keys(known))))
		}
		if !entry.isNull() {
			if err := f.read(entry); err != nil {
				return err
			}
		}
	}
	missing := ""
	for name, f := range known {
		given := func(entry value) bool { return entry.key == name && !entry.isNull() }
		if f.required && !slices.ContainsFunc(entries, given) && (missing == "" || name < missing) {
			missing = name
		}
	}
	if missing != "" {
		return v.missing(missing)
	}
	return nil
}

func each(read func(value) error) field { return children(value.items, read) }

func nested(known fields) field {
	return field{read: func(v value) error { return v.object(known) }, shape: known.shape}
}

// objects reads a list of mappings.
func objects[T model.Group | model.Ask | model.Rule | model.Stage](into *[]T, fieldsOf func(*T) fields) field {
	return field{read: func(v value) error {
		var item, blank T
		known := fieldsOf(&item)
		return each(func(v value) error {
			item = blank
			err := v.object(known)
			*into = append(*into, item)
			return err
		}).read(v)
	}, shape: func() *schema { return listOf(fieldsOf(new(T)).shape()) }}
}

// optional leaves a pointer nil unless the field is given.
func optional[T bool | int | float64 | model.Duration | model.Wait](into **T, of func(*T) field) field {
	return field{read: func(v value) error {
		*into = new(T)
		return of(*into).read(v)
	}, shape: func() *schema { return of(new(T)).shape() }}
}

// texts reads a list. An empty one is not nil, since it says something else than none at all.
func texts(into *[]string) field {
	return field{read: func(v value) error {
		*into = []string{}
		return each(func(item value) error {
			*into = append(*into, "")
			return text(&(*into)[len(*into)-1]).read(item)
		}).read(v)
	}, shape: textsShape}
}

func textOrTexts(into *[]string) field {
	return field{read: func(v value) error {
		if v.node.Kind != yaml.ScalarNode {
			return texts(into).read(v)
		}
		*into = []string{v.node.Value}
		return nil
	}, shape: textOrTextsShape}
}

// nonEmpty refuses an empty list that the model would take for the default, and says what to do instead.
func nonEmpty(into *[]string, instead string) field {
	return field{read: func(v value) error {
		err := textOrTexts(into).read(v)
		if err == nil && len(*into) == 0 {
			return v.fail(errors.New("must list at least one; " + instead))
		}
		return err
	}, shape: textOrTextsShape}
}

func params(into *model.Params) field {
	return field{read: func(v value) error {
		var values map[string]string
		err := mapping(&values, text).read(v)
		*into = model.NewParams(values)
		return err
	}, shape: func() *schema { return mappingOf(textShape[string]()) }}
}

func mapping[M ~map[K]V, K ~string, V string | []string | int | model.Amount | model.Bounds | model.Cap](into *M, of func(*V) field) field {
	return children(value.entries, func(entry value) error {
		if *into == nil {
			*into = M{}
		}
		var element V
		err := of(&element).read(entry)
		(*into)[K(entry.key)] = element
		return err
	}).shaped(func() *schema { return mappingOf(of(new(V)).shape()) })
}

func children(list func(value) ([]value, error), read func(value) error) field {
	return field{read: func(v value) error {
		all, err := list(v)
		for i := 0; i < len(all) && err == nil; i++ {
			err = read(all[i])
		}
		return err
	}}
}
