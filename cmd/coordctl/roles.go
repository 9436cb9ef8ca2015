package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/access"
	"github.com/coordinator/coordinator/coordination/admin"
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
			&cli.StringFlag{Name: "passwords", Value: access.DefaultPasswords, Usage: "the `DIR` with a password file for each account"},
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
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		client, err := access.Open(ctx, cluster.Etcd(), cluster.Prefix())
		if err != nil {
			return err
		}
		if len(accounts) == 0 && !c.Bool("enable") {
			err = listAccounts(ctx, c, client)
		} else {
			err = setUpAccounts(ctx, c, client, accounts)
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

func listAccounts(ctx context.Context, c *cli.Context, client *access.Client) error {
	accounts, err := client.Accounts(ctx)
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
func setUpAccounts(ctx context.Context, c *cli.Context, client *access.Client, accounts []access.Account) error {
	logins := access.Logins{Passwords: c.String("passwords"), Certificates: c.Bool("certificates")}
	changes, err := client.SetUp(ctx, logins, accounts...)
	var results []result
	for _, change := range changes {
		results = append(results, accountResult(change))
	}
	if err == nil && c.Bool("enable") {
		r := result{Kind: authenticationKind, Result: admin.Unchanged, State: "enabled"}
		var file string
		if file, err = client.Secure(ctx, logins, c.Bool("force")); file != "" {
			r.Result, r.Note = admin.Changed, "root's password is in "+file
		}
		if err == nil {
			results = append(results, r)
		}
	}
	if len(results) == 0 {
		return err
	}
	return errors.Join(err, printResults(c, results...))
}

func accountResult(change access.Change) result {
	r := result{Kind: accountKind, Name: change.Name, Result: admin.Unchanged, Note: "its role is " + string(change.Role)}
	if change.PasswordFile != "" {
		r.Note += ", and its password is in " + change.PasswordFile
	}
	switch {
	case !change.Changed:
	case change.Role == access.None:
		r.Result, r.Note = admin.Deleted, ""
	case change.Existed:
		r.Result = admin.Changed
	default:
		r.Result = admin.Created
	}
	return r
}
