package command

import (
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

// login reads the user and the password. Of several passwords it takes --password, then the one in --user, then the file's,
// but any that is typed before those in the environment.
func login(c *cli.Context) (user, password string, err error) {
	user, password, _ = strings.Cut(c.String("user"), ":")
	sources := []struct{ flag, value string }{{"password", c.String("password")}, {"user", password}, {"password-file", c.String("password-file")}}
	chosen := sources[0]
	for _, s := range sources[1:] {
		if s.value != "" && (chosen.value == "" || Typed(c, s.flag) && !Typed(c, chosen.flag)) {
			chosen = s
		}
	}
	if password = chosen.value; chosen.flag == "password-file" {
		password, err = connect.ReadPassword(chosen.value)
		if unread, is := errors.AsType[*os.PathError](err); is {
			err = unread.Err // the path may be the password itself, given to the wrong flag
		}
		if err != nil {
			return "", "", fmt.Errorf("--password-file: %w", err)
		}
	}
	if (user == "") != (password == "") {
		return "", "", fmt.Errorf("a user and a password go together: use --user NAME with --password-file or %s",
			Variables(c.App, "", &cli.StringFlag{Name: "password"})[0])
	}
	return user, password, nil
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
