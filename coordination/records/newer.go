package records

import (
	"bytes"
	"errors"
	"fmt"
)

var ownFormat = fmt.Appendf(nil, `{"format":%d,`, Format)

// RefuseNewer returns an ErrNewerFormat that names the key if a later release wrote the value, and otherwise nil.
// It costs next to nothing for a value that this release wrote.
func RefuseNewer(key string, value []byte) error {
	if len(value) == 0 || bytes.HasPrefix(value, ownFormat) {
		return nil
	}
	if err := Decode(value, &Header{}); errors.Is(err, ErrNewerFormat) {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}
