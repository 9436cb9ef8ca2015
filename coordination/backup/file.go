// Package backup copies a cluster's records to a file, and brings its specs, bookings and progress into an empty cluster.
package backup

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A file is lines of JSON: a heading, an entry for each key, and a seal.
type heading struct {
	records.Header
	Backup   string    `json:"backup"`
	Taken    time.Time `json:"taken"`
	Prefix   string    `json:"prefix"`
	Revision int64     `json:"revision"`
	// LongestTTL is that of the workers' leases.
	LongestTTL model.Duration `json:"longestTTL"`
}

const product = "coordinator"

type entry struct {
	// Key is without the prefix.
	Key      string `json:"key"`
	Created  int64  `json:"created"`
	Modified int64  `json:"modified"`
	Lease    int64  `json:"lease,omitempty"`
	Value    string `json:"value,omitempty"`
	// Bytes stands in for a value that is not text.
	Bytes []byte `json:"bytes,omitempty"`
}

// A seal has the checksum of all the lines before it.
type seal struct {
	SHA256 string `json:"sha256"`
}

// maxLine has room for etcd's largest value with every byte escaped.
const maxLine = 16 << 20

type fileWriter struct {
	out     *bufio.Writer
	sum     hash.Hash
	encoder *json.Encoder
	prefix  string
}

func newFileWriter(w io.Writer, h heading) (*fileWriter, error) {
	f := &fileWriter{out: bufio.NewWriter(w), sum: sha256.New(), prefix: h.Prefix}
	f.encoder = json.NewEncoder(io.MultiWriter(f.out, f.sum))
	f.encoder.SetEscapeHTML(false)
	h.Format, h.Backup = records.Format, product
	return f, f.encoder.Encode(h)
}

func (f *fileWriter) add(r mirror.Record) error {
	e := entry{Key: strings.TrimPrefix(r.Key, f.prefix), Created: r.Created, Modified: r.Modified, Lease: int64(r.Lease)}
	if utf8.Valid(r.Value) {
		e.Value = string(r.Value)
	} else {
		e.Bytes = r.Value
	}
	return f.encoder.Encode(e)
}

func (f *fileWriter) close() error {
	return cmp.Or(f.encoder.Encode(sealOf(f.sum)), f.out.Flush())
}

func sealOf(sum hash.Hash) seal { return seal{hex.EncodeToString(sum.Sum(nil))} }

// A File is a backup that has been read to its end, and found whole.
type File struct {
	Taken    time.Time
	Revision int64
	// Prefix is the cluster's that it was taken of, and begins the key of each record.
	Prefix  string
	Records []mirror.Record

	longestTTL model.Duration
	checksum   string
}

// ErrDamaged means that a backup is not as it was written.
var ErrDamaged = errors.New("the backup has been cut short or altered")

// Read reads a backup.
func Read(r io.Reader) (*File, error) {
	lines, sum := bufio.NewScanner(r), sha256.New()
	lines.Buffer(nil, maxLine)
	file, err := readHeading(lines)
	if err != nil {
		return nil, err
	}
	for number := 2; file.checksum == ""; number++ {
		sum.Write(lines.Bytes())
		sum.Write([]byte("\n"))
		if !lines.Scan() {
			return nil, cmp.Or(readFailure(lines), fmt.Errorf("%w: it ends at line %d with no checksum", ErrDamaged, number-1))
		} else if err := file.add(lines.Bytes()); err != nil {
			return nil, fmt.Errorf("%w: line %d: %w", ErrDamaged, number, err)
		}
	}
	if file.checksum != sealOf(sum).SHA256 {
		return nil, fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	} else if lines.Scan() {
		return nil, fmt.Errorf("%w: it goes on after its checksum", ErrDamaged)
	}
	return file, lines.Err()
}

// readFailure leaves out a line that is too long, which is the fault of the file and not of the reading.
func readFailure(lines *bufio.Scanner) error {
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil
	}
	return lines.Err()
}

func readHeading(lines *bufio.Scanner) (*File, error) {
	var h heading
	lines.Scan()
	switch err := records.Decode(lines.Bytes(), &h); {
	case readFailure(lines) != nil:
		return nil, lines.Err()
	case errors.Is(err, records.ErrNewerFormat):
		return nil, err
	case err != nil || h.Backup != product:
		return nil, errors.New("not a file that 'coordctl backup' wrote")
	}
	return &File{Taken: h.Taken, Revision: h.Revision, Prefix: h.Prefix, longestTTL: h.LongestTTL}, nil
}

func (f *File) add(text []byte) error {
	var line struct {
		entry
		seal
	}
	if err := json.Unmarshal(text, &line); err != nil {
		return err
	} else if f.checksum = line.SHA256; f.checksum != "" {
		return nil
	}
	r := mirror.Record{Key: f.Prefix + line.Key, Created: line.Created, Modified: line.Modified, Lease: clientv3.LeaseID(line.Lease)}
	if r.Value = line.Bytes; r.Value == nil {
		r.Value = []byte(line.Value)
	}
	f.Records = append(f.Records, r)
	return nil
}
