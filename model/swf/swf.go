// Package swf reads job logs in the Standard Workload Format: a line of 18 numbers for each job, and comments after a semicolon.
package swf

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/coordinator/coordinator/model/manifest"
)

// Limits on a log. Bytes are counted after it is unzipped.
const (
	MaxBytes     = 512 << 20
	MaxLineBytes = 64 << 10
	MaxLines     = 4_000_000
	MaxRecords   = 2_000_000
)

var gzipMagic = []byte{0x1f, 0x8b}

// Read returns the records of a log, plain or gzipped, in the order of its lines. It stops at the first fault, with a *manifest.Error.
func Read(name string, log io.Reader) ([]Record, error) { return read(name, log, MaxBytes, MaxRecords) }

func read(name string, log io.Reader, maxBytes int64, maxRecords int) (_ []Record, err error) {
	fault := func(line int, field string, err error) error {
		return &manifest.Error{Position: manifest.Position{File: name, Line: line}, Field: field, Err: err}
	}
	if log, err = unzip(log); err != nil {
		return nil, fault(0, "", unreadable(err))
	}
	limited := &io.LimitedReader{R: log, N: maxBytes + 1}
	lines := bufio.NewReaderSize(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), MaxLineBytes)
	// One list that grew would take three times the memory.
	const chunkSize = 4096
	var (
		chunks  [][]Record
		records int
	)
	for number := 1; err == nil; number++ {
		var line []byte
		// What comes before an error may be half a line, whose own faults would mislead.
		switch line, err = lines.ReadSlice('\n'); {
		case limited.N == 0:
			return nil, fault(0, "", fmt.Errorf("holds more text than the limit of %d MiB", maxBytes>>20))
		case err != nil && !errors.Is(err, io.EOF):
			return nil, fault(number, "", unreadable(err))
		case number > MaxLines && len(line) > 0:
			return nil, fault(number, "", fmt.Errorf("is beyond the limit of %d lines", MaxLines))
		case bytes.ContainsRune(bytes.TrimSpace(line), '\r'): // the jobs after it could pass for part of a comment
			return nil, fault(number, "", errors.New("has a carriage return inside it; lines must end in LF or CRLF"))
		}
		if line, _, _ = bytes.Cut(line, []byte(";")); len(bytes.TrimSpace(line)) == 0 {
			continue
		} else if records == maxRecords {
			return nil, fault(number, "", fmt.Errorf("is beyond the limit of %d jobs", maxRecords))
		}
		record, field, err := parse(strings.Fields(string(line)))
		if err != nil {
			return nil, fault(number, field, err)
		}
		if record.Line = number; records%chunkSize == 0 {
			chunks = append(chunks, make([]Record, 0, chunkSize))
		}
		chunks[records/chunkSize] = append(chunks[records/chunkSize], record)
		records++
	}
	if records == 0 {
		return nil, fault(0, "", errors.New("holds no jobs"))
	}
	return slices.Concat(chunks...), nil
}

func unzip(log io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(log)
	if head, err := buffered.Peek(len(gzipMagic)); bytes.Equal(head, gzipMagic) {
		return gzip.NewReader(buffered)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return buffered, nil
}

func unreadable(err error) error {
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return fmt.Errorf("is longer than the limit of %d KiB for a line", MaxLineBytes>>10)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the gzipped log is cut short")
	}
	return fmt.Errorf("cannot be read: %w", err)
}
