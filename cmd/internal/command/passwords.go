package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/connect"
)

// User is the name in --user.
func User(c *cli.Context) string {
	name, _, _ := strings.Cut(c.String("user"), ":")
	return name
}

// login reads the user and the password. Of several passwords it takes --password, then the one in --user, then the file's.
func login(c *cli.Context) (user, password string, err error) {
	user, password, _ = strings.Cut(c.String("user"), ":")
	if password = cmp.Or(c.String("password"), password); password == "" && c.String("password-file") != "" {
		password, err = ReadPassword(c.String("password-file"))
		if unread, is := errors.AsType[*os.PathError](err); is {
			err = unread.Err // the path may be the password itself, given to the wrong flag
		}
		if err != nil {
			return "", "", fmt.Errorf("--password-file: %w", err)
		}
	}
	if (user == "") != (password == "") {
		return "", "", errors.New("a user and a password go together: use --user NAME with --password-file or COORD_PASSWORD")
	}
	return user, password, nil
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

func checkURLs(c *cli.Context) error {
	for _, flag := range c.FlagNames() {
		if !strings.Contains(flag, "url") && !slices.Contains([]string{"endpoints", "initial-cluster", "join", "http"}, flag) {
			continue
		}
		if err := connect.CheckURLs(append(c.StringSlice(flag), c.String(flag))...); err != nil {
			return Usagef("--%s: %w; use --user and --password-file", flag, err)
		}
	}
	return nil
}

// An error repeats an argument that is out of place, such as a flag that was taken for the value of the one before.
var passwordsInArguments = regexp.MustCompile(`(-password=|-user=[^:\s]*:).+|(://)\S*(@)`)

func withoutPasswords(message string) string {
	return passwordsInArguments.ReplaceAllString(message, "$1$2…$3")
}
