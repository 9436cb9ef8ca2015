package swf_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/coordinator/coordinator/model/swf"
)

const (
	first = "1 0 5 100 4 99 -1 8 120 2048 1 7 3 -1 2 1 -1 -1\n"
	log   = "; Computer: one\n" + first + "2 30 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1\n"
)

func ExampleRead() {
	records, _ := swf.Read("week.swf", strings.NewReader("1 0 5 100 4 -1 -1 4 120 -1 1 7 3 -1 2 1 -1 -1"))
	fmt.Printf("user %d had %d processors for %vs\n", records[0].User, records[0].Processors, records[0].RunTime)
	// Output: user 7 had 4 processors for 100s
}

func zipped(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := writer.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return out.String()
}

func TestEverySpellingReadsAlike(t *testing.T) {
	const u = swf.Unknown
	want := []swf.Record{
		{Line: 2, Number: 1, RunTime: 100, RequestedTime: 120, Processors: 4, RequestedProcessors: 8, RequestedMemory: 2048, Status: 1, User: 7, Group: 3, Queue: 2},
		{Line: 3, Number: 2, Submit: 30, RunTime: u, RequestedTime: u, Processors: u, RequestedProcessors: u, RequestedMemory: u, Status: u, User: u, Group: u, Queue: u},
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"plain":             log,
		"gzipped":           zipped(t, log),
		"gzipped in pieces": zipped(t, log[:30]) + zipped(t, log[30:]),
		"CRLF":              strings.ReplaceAll(log, "\n", "\r\n"),
		"BOM":               zipped(t, "\ufeff"+log),
		"UTF-16":            wide,
		"Latin-1 comment":   "; \xc5ke" + log,
		"tabs":              strings.ReplaceAll(log, " ", "\t"),
		"columns":           strings.NewReplacer(" ", "   ", "\n", " \n  ").Replace(log),
		"decimals":          strings.ReplaceAll(log, " ", ".00 "),
		"no last newline":   strings.TrimSpace(log),
		"blank lines":       log + "\n \t\n\n",
		"comments after":    strings.ReplaceAll(log, "\n", " ; seen\n"),
	} {
		records, err := swf.Read("log", strings.NewReader(text))
		require.NoError(t, err, name)
		require.Equal(t, want, records, name)
	}
}

func TestFaultsSayWhereAndWhy(t *testing.T) {
	with := func(field int, text string) string {
		fields := strings.Fields(first)
		fields[field-1] = text
		return log + "\n" + strings.Join(fields, " ")
	}
	whole := zipped(t, log)
	for text, want := range map[string]string{
		"":                                  "log: holds no jobs",
		"; only a header\n":                 "log: holds no jobs",
		log + "3 60 0 100\n":                `log:4: has 4 fields, from "3" on; a job has 18`,
		strings.TrimSpace(first) + " 0":     "log:1: has 19 fields",
		strings.ReplaceAll(first, " ", ","): `log:1: has 1 field, from "1,0,5,`,
		strings.ReplaceAll(log, "\n", "\r"): "log:1: has a carriage return inside it",
		with(4, "1,5"):                      `log:5: field 4 (run time): "1,5" is not a number`,
		with(6, "NaN"):                      `log:5: field 6 (cpu time): "NaN" is not a number`,
		with(2, "inf"):                      `log:5: field 2 (submit time): "inf" is not a number`,
		with(12, "\x1b[2J"):                 `log:5: field 12 (user): "\x1b[2J" is not a number`,
		with(5, "2.5"):                      "log:5: field 5 (processors): must be a whole number, not 2.5",
		with(4, "-7"):                       "log:5: field 4 (run time): must be from 0 to 4294967296, or -1 for unknown, not -7",
		with(9, "1e30"):                     "log:5: field 9 (requested time): must be from 0 to",
		whole[:len(whole)-4]:                "the gzipped log is cut short",
		whole[:5]:                           "log: the gzipped log is cut short",
		whole[:len(whole)-8] + "12345678":   "cannot be read: gzip: invalid checksum",
		zipped(t, log+strings.Repeat("0", swf.MaxLineBytes+1)): "log:4: is longer than the limit of 64 KiB for a line",
	} {
		_, err := swf.Read("log", strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
}

func TestLimitsCountWhatIsUnzipped(t *testing.T) {
	const limit = 1 << 20
	full := log + strings.Repeat("\n", limit-len(log))
	_, err := swf.ReadWithin("log", strings.NewReader(zipped(t, full)), limit, 2)
	require.NoError(t, err)
	_, err = swf.ReadWithin("log", strings.NewReader(zipped(t, full+first)), limit, 3)
	require.EqualError(t, err, "log: holds more text than the limit of 1 MiB")
	_, err = swf.ReadWithin("log", strings.NewReader(log+first), limit, 2)
	require.EqualError(t, err, "log:4: is beyond the limit of 2 jobs")
	_, err = swf.Read("log", strings.NewReader(strings.Repeat("\n", swf.MaxLines+1)))
	require.EqualError(t, err, "log:4000001: is beyond the limit of 4000000 lines")
}
