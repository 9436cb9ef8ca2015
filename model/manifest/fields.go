package manifest

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
)

// A field reads one value into its place.
type field struct {
	read     func(value) error
	required bool
}

type fields map[string]field

var ignored = field{read: func(value) error { return nil }}

func required(f field) field { return field{read: f.read, required: true} }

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

// scalar passes a value on as it was typed, so that 1 and yes are text where text is wanted.
func scalar(parse func(typed string) error) field {
	return field{read: func(v value) error {
		if v.node.Kind != yaml.ScalarNode {
			return v.fail(errors.New("must be a single value, not a list or mapping"))
		}
		if err := parse(v.node.Value); err != nil {
			return v.fail(err)
		}
		return nil
	}}
}

func text[T ~string](into *T) field {
	return scalar(func(typed string) error {
		*into = T(typed)
		return nil
	})
}

func amount(into *model.Amount) field {
	return scalar(func(typed string) error { return into.UnmarshalText([]byte(typed)) })
}

func whole(into *int, least, most int) field {
	return scalar(func(typed string) error {
		n, err := strconv.ParseFloat(typed, 64)
		if err != nil || n != math.Trunc(n) || n < float64(least) || n > float64(most) {
			return fmt.Errorf("must be a whole number from %d to %d, not %.32q", least, most, typed)
		}
		if thousandsOrFraction.MatchString(typed) {
			return fmt.Errorf("%q could mean %v or %v; write it without the dot", typed, n, n*1000)
		}
		*into = int(n)
		return nil
	})
}

var thousandsOrFraction = regexp.MustCompile(`^[1-9]\d{0,2}\.000$`)

func each(read func(value) error) field { return children(value.items, read) }

func mapping[M ~map[string]V, V string | model.Amount](into *M, of func(*V) field) field {
	return children(value.entries, func(entry value) error {
		if *into == nil {
			*into = M{}
		}
		var element V
		err := of(&element).read(entry)
		(*into)[entry.key] = element
		return err
	})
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
