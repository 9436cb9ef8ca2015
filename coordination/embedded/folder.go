package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

const (
	lockName   = "lock"
	memberName = "member"
	// forOthers are the permissions of anyone but the owner.
	forOthers fs.FileMode = 0o077
)

// initialized reports whether a folder belongs to a member already, which then overrules the initial settings.
func initialized(dir string) bool { return wal.Exist(datadir.ToWALDir(dir)) }

// claim makes a folder private and locks it. It fails at once if the folder is in use, where etcd would wait in silence.
func claim(dir string) (*fileutil.LockedFile, error) {
	if err := os.MkdirAll(dir, fileutil.PrivateDirMode); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	if err := makePrivate(dir); err != nil {
		return nil, fmt.Errorf("make the data folder %s private: %w", dir, err)
	}
	file, err := fileutil.TryLockFile(filepath.Join(dir, lockName), os.O_WRONLY|os.O_CREATE, fileutil.PrivateFileMode)
	if errors.Is(err, fileutil.ErrLocked) {
		return nil, fmt.Errorf("the data folder %s is in use by another coordinator", dir)
	}
	return file, err
}

// makePrivate changes only what is the member's own: a folder such as /var/lib may have been named by mistake.
func makePrivate(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return err
	}
	own := []string{lockName, memberName}
	shared := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !slices.Contains(own, e.Name()) && e.Name() != "lost+found" })
	return fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if path != "." && filepath.Dir(path) == "." && !slices.Contains(own, path) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil // another coordinator is at work here, and the lock will say so
		case err != nil || info.Mode()&forOthers == 0:
			return err
		case path == "." && (shared || info.Mode()&fs.ModeSticky != 0):
			return errors.New("others can use it, and it is not only etcd's; name a new folder inside it, or run chmod 700 on it")
		}
		return root.Chmod(path, info.Mode().Perm()&^forOthers)
	})
}
