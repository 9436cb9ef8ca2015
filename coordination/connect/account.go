package connect

import (
	"crypto/tls"
	"errors"
	"os"
	"os/user"
	"strconv"
	"strings"
)

// Account is who etcd takes the user to be. It is empty if there is neither a User nor a certificate.
func (config Config) Account() string {
	if config.User != "" {
		return config.User
	}
	if pair, err := tls.LoadX509KeyPair(config.Cert, config.Key); err == nil {
		return pair.Leaf.Subject.CommonName
	}
	return ""
}

// Caller is the Account, or else the login name. It owns the jobs and reservations that name no user.
func (config Config) Caller() string {
	if name := config.Account(); name != "" {
		return name
	}
	if login, err := user.Current(); err == nil {
		return login.Username[strings.LastIndex(login.Username, `\`)+1:] // Windows puts the domain first
	}
	return strconv.Itoa(os.Getuid()) // as in a container whose user has no name
}

// ReadPassword reads a file of one line.
func ReadPassword(path string) (string, error) {
	text, err := os.ReadFile(path) //nolint:gosec // the user chose it
	password := strings.TrimRight(string(text), "\r\n")
	if err == nil && (password == "" || strings.Contains(password, "\n")) {
		err = &os.PathError{Op: "read", Path: path, Err: errors.New("it must hold a password on one line")}
	}
	return password, err
}
