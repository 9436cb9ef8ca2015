package access

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/coordinator/coordinator/internal/words"
)

// DefaultPasswords is the folder for Logins that name none.
const DefaultPasswords = "coordinator-passwords"

// Logins say how accounts prove who they are.
type Logins struct {
	// Passwords is a folder with a file for each account. A new account that has none is given a random password.
	Passwords string
	// Certificates gives them no passwords: each logs in with a certificate that has its name.
	Certificates bool
}

// A Change is what SetUp did to an account.
type Change struct {
	Account
	Existed, Changed bool
	// PasswordFile is empty if there is none.
	PasswordFile string
}

// SetUp gives accounts their roles, or takes those away with None. It checks them all first, and is safe to repeat.
// With an error it returns the changes so far.
func (c *Client) SetUp(ctx context.Context, logins Logins, accounts ...Account) (changes []Change, _ error) {
	for _, a := range accounts {
		if err := a.Validate(); err != nil {
			return nil, err
		}
	}
	if err := c.Check(ctx, accounts); err != nil {
		return nil, err
	}
	for _, a := range accounts {
		change, err := c.setUp(ctx, logins, a)
		if err != nil {
			return changes, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (c *Client) setUp(ctx context.Context, logins Logins, a Account) (change Change, err error) {
	change.Account = a
	if change.Existed, err = c.exists(ctx, a.Name); err != nil {
		return change, err
	}
	var password string
	if file := logins.fileOf(a.Name); !logins.Certificates && a.Role != None {
		if password, err = file.read(!change.Existed); err != nil {
			return change, err
		} else if password != "" {
			change.PasswordFile = string(file)
		}
	}
	change.Changed, err = c.Grant(ctx, a, password)
	return change, err
}

// Secure is Enable, unless that would lock out something that runs. Force passes over what is only in doubt.
// It returns the file with root's password, or nothing if authentication was on already.
func (c *Client) Secure(ctx context.Context, logins Logins, force bool) (passwordFile string, _ error) {
	if c.Enabled() {
		return "", nil
	}
	lockout, err := c.Lockout(ctx)
	if err != nil {
		return "", err
	} else if err := lockout.objection(force); err != nil {
		return "", fmt.Errorf("authentication is still off: %w", err)
	}
	file := logins.fileOf(Root)
	password, err := file.read(true)
	if err != nil {
		return "", err
	}
	return string(file), c.enable(ctx, password)
}

func (l Lockout) objection(force bool) error {
	switch {
	case l.Stranded:
		return errors.New("running coordinators would be locked out; add coordinator=NAME")
	case len(l.Unlisted) > 0:
		return fmt.Errorf("running workers would be locked out; add worker=%s", strings.Join(l.Unlisted, ","))
	case force:
		return nil
	case l.Workers+l.Coordinators > 0:
		return fmt.Errorf("it would lock out any of the %s and %s now running that has no password or certificate; "+
			"restart each with its own, and then add --force", words.Count(l.Coordinators, "coordinator"), words.Count(l.Workers, "worker"))
	case l.Foreign:
		return errors.New("etcd holds keys outside this cluster's prefix; see that their programs have accounts too, and then add --force")
	}
	return nil
}
