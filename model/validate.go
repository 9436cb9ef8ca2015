package model

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on what users may declare.
const (
	MaxNameBytes            = 255
	MaxLabels               = 128
	MaxResources            = 128
	MaxReplicasPerPartition = 1000
	MaxReplicasPerSet       = 5_000_000
)

// A FieldError says which field of an object is invalid.
type FieldError struct {
	// Path leads to the field by keys and list positions: partitions, 3, name.
	Path []string
	Err  error
}

func (e *FieldError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

func invalid(err error, path ...string) error { return &FieldError{Path: path, Err: err} }

// ValidateName checks the name of a worker, set or coordinator. Names become parts of keys.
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
