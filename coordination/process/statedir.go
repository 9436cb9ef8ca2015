package process

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/model"
)

const (
	maxFileName = 255
	// A partition whose escaped name is too long gets a folder named by its hash, and a file beside it with its name.
	hashedPrefix, nameSuffix = "%sha256-", ".name"
)

// A StateDir holds a folder SET/PARTITION for the state of each partition.
type StateDir struct {
	path string
	log  hclog.Logger
}

// OpenStateDir makes the folder if it is missing.
func OpenStateDir(path string, log hclog.Logger) (*StateDir, error) {
	if path == "" {
		return nil, errors.New("must not be empty")
	}
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err == nil {
		_, err = os.ReadDir(path)
	}
	if err != nil {
		return nil, err
	}
	return &StateDir{path: path, log: cmp.Or(log, hclog.NewNullLogger())}, nil
}

// OnDisk is for worker.Config. It lists the partitions whose folders are not empty.
func (d *StateDir) OnDisk() map[string][]string {
	onDisk := map[string][]string{}
	for _, set := range d.list(d.path, -1) {
		if model.ValidateName(set) != nil {
			continue
		}
		for _, folder := range d.list(filepath.Join(d.path, set), -1) {
			path := filepath.Join(d.path, set, folder)
			if partition, ours := partitionAt(path); ours && len(d.list(path, 1)) > 0 {
				onDisk[set] = append(onDisk[set], partition)
			}
		}
	}
	return onDisk
}

// list names up to a number of a folder's entries, or all if it is negative. What is not a folder has none.
func (d *StateDir) list(path string, most int) (names []string) {
	// The separator refuses all but a folder, such as a pipe, whose opening would wait.
	folder, err := os.Open(path + string(filepath.Separator)) //nolint:gosec // under the folder that the user chose
	if err == nil {
		defer folder.Close()
		names, err = folder.Readdirnames(most)
	}
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, os.ErrNotExist) {
		d.log.Warn("cannot look for state", "error", err)
	}
	return names
}

// prepare makes a partition's folder, and returns its path.
func (d *StateDir) prepare(set, partition string) (string, error) {
	folder := folderName(partition)
	path := filepath.Join(d.path, set, folder)
	err := os.MkdirAll(path, 0o700)
	if err == nil && strings.HasPrefix(folder, hashedPrefix) {
		err = os.WriteFile(path+nameSuffix, []byte(partition), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("make the folder for its state: %w", err)
	}
	return path, nil
}

var escaper = strings.NewReplacer("%", "%25", "/", "%2F")

// folderName is one path element, which differs for each partition.
func folderName(partition string) string {
	name := escaper.Replace(partition)
	if rest, dotted := strings.CutPrefix(name, "."); dotted {
		name = "%2E" + rest
	}
	if len(name) > maxFileName {
		return fmt.Sprintf("%s%x", hashedPrefix, sha256.Sum256([]byte(partition)))
	}
	return name
}

// partitionAt is the partition that prepare would give this path, if there is one.
func partitionAt(path string) (partition string, ours bool) {
	folder := filepath.Base(path)
	// After an error the name is empty, and so not valid.
	partition, _ = url.PathUnescape(folder)
	if strings.HasPrefix(folder, hashedPrefix) {
		name, _ := os.ReadFile(path + nameSuffix) //nolint:gosec // under the folder that the user chose
		partition = string(name)
	}
	return partition, model.ValidatePartitionName(partition) == nil && folderName(partition) == folder
}
