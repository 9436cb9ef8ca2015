package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/access"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model/manifest"
)

const (
	accountKind        manifest.Kind = "Account"
	authenticationKind manifest.Kind = "Authentication"
)

func roleCommands() []*cli.Command {
	return []*cli.Command{{
		Name: "roles", Usage: "set up who may do what, or list that", ArgsUsage: "[ROLE=NAME[,NAME…]…]",
		Description: "Gives each NAME an account in etcd, with a role under --prefix. It is safe to repeat.\n\n" +
			"coordinator  runs coordinators on an outside etcd; they may share one account\n" +
			"worker       runs the worker of that name\n" +
			"fleet        runs any worker whose name begins with NAME-\n" +
			"operator     manages sets, queues and workers, and every user's jobs and reservations\n" +
			"user         manages their own jobs and reservations\n" +
			"read-only    looks, and routes\n" +
			"none         takes the role away\n\n" +
			"An account's password is in the file of its name under --passwords, which is made if the account is new.\n" +
			"Once authentication is on, run this as root.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "passwords", Value: "coordinator-passwords", Usage: "the `DIR` with a password file for each account"},
			&cli.BoolFlag{Name: "certificates", Usage: "these accounts have no passwords, and log in with a certificate whose common name is NAME"},
			&cli.BoolFlag{Name: "enable", Usage: "then turn authentication on, for all of etcd, with a password for root"},
			&cli.BoolFlag{Name: "force", Usage: "with --enable: all that use etcd now have been started with their passwords or certificates"},
		},
		Action: runRoles,
	}}
}

func runRoles(c *cli.Context) error {
	accounts, err := accountArguments(c)
	if err != nil {
		return err
	}
	return withEtcd(c, func(etcd *clientv3.Client) error {
		client, err := access.Open(c.Context, etcd, c.String("prefix"), c.Duration("command-timeout"))
		if err != nil {
			return err
		}
		if len(accounts) == 0 && !c.Bool("enable") {
			err = listAccounts(c, client)
		} else {
			err = setUpAccounts(c, client, accounts)
		}
		if err == nil && !client.Enabled() {
			fmt.Fprintln(os.Stderr, "Authentication is off, so roles confine nobody yet. Turn it on with 'coordctl roles --enable'.")
		}
		return err
	})
}

func accountArguments(c *cli.Context) (accounts []access.Account, _ error) {
	if command.Typed(c, "force") && !c.Bool("enable") {
		return nil, command.Usagef("--force is for --enable")
	}
	for _, argument := range c.Args().Slice() {
		role, names, found := strings.Cut(argument, "=")
		if !found {
			return nil, usage(c)
		}
		for name := range strings.SplitSeq(names, ",") {
			a := access.Account{Name: name, Role: access.Role(role)}
			if strings.Contains(name, ":") && !c.Bool("certificates") && a.Role != access.None {
				return nil, command.Usagef("the name of an account with a password cannot hold a colon; passwords go in files under --passwords")
			} else if err := a.Validate(); err != nil {
				return nil, command.Usage(err)
			}
			accounts = append(accounts, a)
		}
	}
	return accounts, nil
}

func listAccounts(c *cli.Context, client *access.Client) error {
	accounts, err := client.Accounts(c.Context)
	switch {
	case err != nil:
		return err
	case wantsJSON(c):
		return printJSON(accounts)
	case len(accounts) == 0:
		fmt.Fprintln(os.Stderr, "No accounts found.")
	}
	return printSections(table[access.Account]{
		header: []string{"NAME", "ROLE"}, row: func(a access.Account) []string { return []string{a.Name, string(a.Role)} },
	}.section(accounts))
}

// setUpAccounts prints what it has done, even if it then fails.
func setUpAccounts(c *cli.Context, client *access.Client, accounts []access.Account) (err error) {
	if err := client.Check(c.Context, accounts); err != nil {
		return err
	}
	var results []result
	defer func() {
		if len(results) > 0 {
			err = errors.Join(err, printResults(c, results...))
		}
	}()
	for _, a := range accounts {
		r, err := setUpAccount(c, client, a)
		if err != nil {
			return err
		}
		results = append(results, r)
	}
	if !c.Bool("enable") {
		return nil
	}
	r, err := enableAuthentication(c, client)
	if err == nil {
		results = append(results, r)
	}
	return err
}

func setUpAccount(c *cli.Context, client *access.Client, a access.Account) (result, error) {
	r := result{Kind: accountKind, Name: a.Name, Result: admin.Unchanged, Note: "its role is " + string(a.Role)}
	existed, err := client.Exists(c.Context, a.Name)
	if err != nil {
		return r, err
	}
	var password string
	if file := passwordFileOf(c, a.Name); !c.Bool("certificates") && a.Role != access.None {
		if password, err = file.read(!existed); err != nil {
			return r, err
		} else if password != "" {
			r.Note += ", and its password is in " + string(file)
		}
	}
	changed, err := client.Grant(c.Context, a, password)
	switch {
	case !changed:
	case a.Role == access.None:
		r.Result, r.Note = admin.Deleted, ""
	case existed:
		r.Result = admin.Changed
	default:
		r.Result = admin.Created
	}
	return r, err
}

func enableAuthentication(c *cli.Context, client *access.Client) (result, error) {
	r := result{Kind: authenticationKind, Result: admin.Unchanged, State: "enabled"}
	if client.Enabled() {
		return r, nil
	}
	lockout, err := client.Lockout(c.Context)
	if err != nil {
		return r, err
	} else if err := objectTo(lockout, c.Bool("force")); err != nil {
		return r, fmt.Errorf("authentication is still off: %w", err)
	}
	file := passwordFileOf(c, access.Root)
	password, err := file.read(true)
	if err != nil {
		return r, err
	}
	r.Result, r.Note = admin.Changed, "root's password is in "+string(file)
	return r, client.Enable(c.Context, password)
}

// objectTo lets force pass over what is in doubt, and not what is sure to break.
func objectTo(l access.Lockout, force bool) error {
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
