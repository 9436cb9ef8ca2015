package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A FieldError says which field of an object is invalid.
type FieldError struct {
	// Path leads to the field by keys and list positions: partitions, 3, name.
	Path []string
	Err  error
}

func (e *FieldError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// invalid places an error, if there is one, under a field.
func invalid(err error, path ...string) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*FieldError](err); ok {
		return &FieldError{Path: slices.Concat(path, inner.Path), Err: inner.Err}
	}
	return &FieldError{Path: slices.Clone(path), Err: err}
}

// ValidateName checks the name of a worker, set, job, group, user or coordinator. Names become parts of keys.
func ValidateName(name string) error {
	if err := validateText(name); err != nil {
		return err
	}
	for i, r := range name {
		alphanumeric := r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		if !alphanumeric && (i == 0 || !strings.ContainsRune("._-:@", r)) {
			return fmt.Errorf("%q must start with a letter or digit and hold only letters, digits and . _ - : @", name)
		}
	}
	return nil
}

// validateText checks free-form names, such as those of partitions and labels.
func validateText(text string) error {
	switch {
	case text == "":
		return errors.New("must not be empty")
	case len(text) > MaxNameBytes:
		return fmt.Errorf("is %d bytes long; the limit is %d", len(text), MaxNameBytes)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return fmt.Errorf("%q must be UTF-8 without control characters", text)
	}
	return nil
}

func validateRange(n, least, most int) error {
	if n < least || n > most {
		return fmt.Errorf("must be from %d to %d, not %d", least, most, n)
	}
	return nil
}

func validateNumber(n, least, most float64) error {
	if n >= least && n <= most {
		return nil
	}
	return fmt.Errorf("must be from %s to %s, not %.15g", strconv.FormatFloat(least, 'f', -1, 64), strconv.FormatFloat(most, 'f', -1, 64), n)
}

// validateChoice lets the empty one stand for the default.
func validateChoice[T ~string](chosen T, choices ...T) error {
	if chosen == "" || slices.Contains(choices, chosen) {
		return nil
	}
	names := make([]string, len(choices)-1)
	for i := range names {
		names[i] = string(choices[i])
	}
	return fmt.Errorf("must be %s or %s, not %.32q", strings.Join(names, ", "), choices[len(names)], chosen)
}

func validateOptionalText(text string) error {
	if text == "" {
		return nil
	}
	return validateText(text)
}

func validateLength(length, most int) error {
	if length > most {
		return fmt.Errorf("has %d entries; the limit is %d", length, most)
	}
	return nil
}

func validateList[V string | Ask | Rule | GroupRef](field string, list []V, most int, validate func(V) error) error {
	if err := validateLength(len(list), most); err != nil {
		return invalid(err, field)
	}
	for i, item := range list {
		if err := validate(item); err != nil {
			return invalid(err, field, strconv.Itoa(i))
		}
	}
	return nil
}

// validateEntries gives the error of the least key, so that it is the same each time.
func validateEntries[K ~string, V string | []string | Amount | int | Bounds | Cap](field string, entries map[K]V, most int, validate func(K, V) error) error {
	if err := validateLength(len(entries), most); err != nil || len(entries) == 0 {
		return invalid(err, field)
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err := validateText(string(key)); err != nil {
			return invalid(fmt.Errorf("a key %w", err), field)
		}
		if err := validate(key, entries[key]); err != nil {
			return invalid(err, field, string(key))
		}
	}
	return nil
}
