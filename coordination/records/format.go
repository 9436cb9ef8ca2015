package records

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	quickjson "github.com/goccy/go-json"
)

// Format is the version of the records that this program reads and writes.
const Format = 1

// ErrNewerFormat means that a later release wrote a record, so it must not be guessed at.
var ErrNewerFormat = errors.New("written in a newer format")

// A Header begins every record. Encode fills it in.
type Header struct {
	Format int `json:"format"`
}

func (h *Header) header() *Header { return h }

// A Record is a pointer to one of this package's record types.
type Record interface{ header() *Header }

// Encode gives a record's value.
func Encode(r Record) []byte {
	value, err := encode(r)
	if err != nil {
		panic(err) // records that are valid, or were decoded, hold nothing that JSON cannot
	}
	return value
}

func encode(r Record) ([]byte, error) {
	r.header().Format = Format
	var value bytes.Buffer
	encoder := json.NewEncoder(&value)
	encoder.SetEscapeHTML(false) // or users' text could grow sixfold, past what etcd takes
	err := encoder.Encode(r)
	return bytes.TrimSuffix(value.Bytes(), []byte("\n")), err
}

// Decode reads a value into a record, and checks it.
func Decode(value []byte, r Record) error {
	// This reads pages three times as fast as the standard library, which says better what is wrong.
	err := quickjson.Unmarshal(value, r)
	if err != nil {
		err = cmp.Or(json.Unmarshal(value, r), err)
		// A newer format need not fit this one's types.
		_ = json.Unmarshal(value, r.header())
	}
	switch format := r.header().Format; {
	case format > Format:
		return fmt.Errorf("%w: %d, and this program reads %d", ErrNewerFormat, format, Format)
	case err != nil:
		return fmt.Errorf("not a valid record: %w", err)
	case format != Format:
		return errors.New(`not a valid record: it has no "format"`)
	}
	if checked, ok := r.(interface{ Validate() error }); ok {
		if err := checked.Validate(); err != nil {
			return err
		}
	}
	if isPage(r) {
		return nil
	}
	// A time such as 00:00:00+24:00 can be read, and not written.
	again, err := encode(r)
	if err != nil {
		return fmt.Errorf("not a valid record: %w", err)
	} else if isDeclared(r) && !bytes.Equal(value, again) {
		return checkDeclared(r, value, again)
	}
	return nil
}

// isPage reports whether a record is of a kind that there are many of, and that holds no times.
func isPage(r Record) bool {
	switch r.(type) {
	case *GrantRecord, *reportRecord, *taskPageRecord, *taskReportRecord, *routeRecord:
		return true
	default:
		return false
	}
}
