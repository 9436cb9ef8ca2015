package swf

import (
	"fmt"
	"math"
	"strconv"

	"github.com/coordinator/coordinator/internal/words"
)

// Unknown is the value of a field that the log does not know.
const Unknown = -1

// A Record is the fields of one line that say what a job asked for, and did. Any but Line may be Unknown.
type Record struct {
	Line   int
	Number int64
	// Times are in seconds.
	Submit, RunTime, RequestedTime float64
	// Processors is how many it had.
	Processors, RequestedProcessors int64
	// RequestedMemory is in KiB for each processor.
	RequestedMemory    float64
	Status             int64
	User, Group, Queue int64
}

// IsPart reports whether the record is of one stretch of a job that was checkpointed or swapped out.
func (r *Record) IsPart() bool { return r.Status >= 2 && r.Status <= 4 }

const (
	maxSeconds = 1 << 32
	maxKiB     = 1 << 40
	maxWhole   = 1 << 53 // that a float holds exactly
)

// A field with no largest value is not kept, and may hold any number.
type field struct {
	name    string
	largest float64
	whole   bool
}

var fields = [...]field{
	{"job number", maxWhole, true},
	{"submit time", maxSeconds, false},
	{name: "wait time"},
	{"run time", maxSeconds, false},
	{"processors", maxWhole, true},
	{name: "cpu time"},
	{name: "used memory"},
	{"requested processors", maxWhole, true},
	{"requested time", maxSeconds, false},
	{"requested memory", maxKiB, false},
	{"status", maxWhole, true},
	{"user", maxWhole, true},
	{"group", maxWhole, true},
	{name: "executable"},
	{"queue", maxWhole, true},
	{name: "partition"},
	{name: "preceding job"},
	{name: "think time"},
}

func parse(texts []string) (r Record, invalidField string, err error) {
	if len(texts) != len(fields) {
		return r, "", fmt.Errorf("has %s, from %.24q on; a job has %d with spaces or tabs between, and a comment begins with ;",
			words.Count(len(texts), "field"), texts[0], len(fields))
	}
	var v [1 + len(fields)]float64 // the format counts from 1
	for i, f := range fields {
		if v[i+1], err = f.parse(texts[i]); err != nil {
			return r, fmt.Sprintf("field %d (%s)", i+1, f.name), err
		}
	}
	return Record{
		Number: int64(v[1]), Submit: v[2], RunTime: v[4], Processors: int64(v[5]),
		RequestedProcessors: int64(v[8]), RequestedTime: v[9], RequestedMemory: v[10],
		Status: int64(v[11]), User: int64(v[12]), Group: int64(v[13]), Queue: int64(v[15]),
	}, "", nil
}

func (f field) parse(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		return 0, fmt.Errorf("%.32q is not a number such as 90 or 1.5, nor -1 for unknown", text)
	case f.largest == 0 || value == Unknown:
	case value < 0 || value > f.largest:
		return 0, fmt.Errorf("must be from 0 to %.0f, or -1 for unknown, not %.32s", f.largest, text)
	case f.whole && value != math.Trunc(value):
		return 0, fmt.Errorf("must be a whole number, not %.32s", text)
	}
	return value, nil
}
