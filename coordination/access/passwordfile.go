package access

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"

	"github.com/coordinator/coordinator/coordination/connect"
)

// A passwordFile is the path of the file with one account's password.
type passwordFile string

func (l Logins) fileOf(account string) passwordFile {
	return passwordFile(filepath.Join(cmp.Or(l.Passwords, DefaultPasswords), account))
}

// bcrypt takes no more.
const maxPasswordBytes = 72

// read gives no password if the file is missing, unless it is to make one up.
func (f passwordFile) read(makeUp bool) (string, error) {
	password, err := connect.ReadPassword(string(f))
	switch {
	case len(password) > maxPasswordBytes:
		return "", fmt.Errorf("the password in %s is over %d bytes long, which etcd cannot take", f, maxPasswordBytes)
	case !errors.Is(err, os.ErrNotExist):
		return password, err
	case !makeUp:
		return "", nil
	}
	password = rand.Text()
	if err := f.write(password); err != nil {
		return "", fmt.Errorf("save a new password: %w", err)
	}
	return password, nil
}

// write reaches the disk before etcd hears of the password, which could otherwise be lost.
func (f passwordFile) write(password string) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), fileutil.PrivateDirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileutil.PrivateFileMode)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, password)
	return cmp.Or(err, file.Sync(), file.Close())
}
