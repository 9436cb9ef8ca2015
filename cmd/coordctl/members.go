package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"
	"go.etcd.io/etcd/client/pkg/v3/types"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/listen"
	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model/manifest"
)

const memberKind manifest.Kind = "Member"

const peerURLFlag, clientURLFlag = "peer-url", "client-url"

func memberCommands() []*cli.Command {
	return []*cli.Command{{
		Name: "member", Usage: "list, add, replace or remove members of the embedded etcd", ArgsUsage: "list | add NAME | replace NAME | remove NAME",
		Description: "add and replace print the command that starts the new coordinator. It gets its vote once it has caught up.\n" +
			"replace is for a member that is dead, and keeps its URLs unless others are given. remove stops one that runs.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: peerURLFlag, Usage: "`URL` by which the other members will reach the new one"},
			&cli.StringFlag{Name: clientURLFlag, Usage: "`URL` by which workers and coordctl will reach it"},
		},
		Action: member,
	}}
}

func member(c *cli.Context) error {
	verbs := map[string]func(*cli.Context, admin.Newcomer) error{"list": listMembers, "add": addMember, "replace": replaceMember, "remove": removeMember}
	verb := c.Args().First()
	switch {
	case verb != "" && verbs[verb] == nil:
		return command.Usage(suggest.Unknown("action", verb, slices.Sorted(maps.Keys(verbs))))
	case verb == "list" && c.NArg() != 1, verb != "list" && c.NArg() != 2:
		return usage(c)
	case (verb == "list" || verb == "remove") && command.Typed(c, peerURLFlag, clientURLFlag):
		return command.Usagef("--%s and --%s are for add and replace", peerURLFlag, clientURLFlag)
	case verb == "list":
		return listMembers(c, admin.Newcomer{})
	}
	newcomer, err := readNewcomer(c)
	if err != nil {
		return err
	}
	return verbs[verb](c, newcomer)
}

func readNewcomer(c *cli.Context) (newcomer admin.Newcomer, err error) {
	newcomer.Name = c.Args().Get(1)
	if err := checkArgument("NAME", newcomer.Name); err != nil {
		return newcomer, err
	}
	if newcomer.PeerURL, err = urlFlag(c, peerURLFlag); err != nil {
		return newcomer, err
	}
	if newcomer.ClientURL, err = urlFlag(c, clientURLFlag); err != nil {
		return newcomer, err
	}
	if newcomer.PeerURL != nil && newcomer.ClientURL != nil && newcomer.PeerURL.Host == newcomer.ClientURL.Host {
		return newcomer, command.Usagef("--%s and --%s need different ports", peerURLFlag, clientURLFlag)
	}
	return newcomer, nil
}

// urlFlag is nil if the flag is not set.
func urlFlag(c *cli.Context, name string) (*url.URL, error) {
	if !c.IsSet(name) {
		return nil, nil
	}
	urls, err := types.NewURLs([]string{c.String(name)})
	if err != nil {
		return nil, command.Usagef("--%s: %w", name, err)
	}
	u := &url.URL{Scheme: urls[0].Scheme, Host: urls[0].Host}
	port, _ := strconv.ParseUint(u.Port(), 10, 32)
	if !strings.HasPrefix(u.Scheme, "http") || listen.Everywhere(u.Hostname()) || strings.ContainsAny(u.Host, ",=") || port == 0 || port > math.MaxUint16 {
		return nil, command.Usagef("--%s: %s is not one http:// or https:// URL that others can dial", name, c.String(name))
	}
	return u, nil
}

var memberTable = table[admin.Member]{
	header: []string{"NAME", "ID", "STATE", "VOTES", "SIZE", "CLIENTS", "PEERS"},
	row: func(m admin.Member) []string {
		size := ""
		if m.Size > 0 {
			size = humanize.IBytes(uint64(m.Size))
		}
		return []string{m.Name, m.ID, string(m.State), yesOrNo(m.Votes), size, strings.Join(m.ClientURLs, ","), strings.Join(m.PeerURLs, ",")}
	},
}

func listMembers(c *cli.Context, _ admin.Newcomer) error {
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		members, err := cluster.Members(ctx)
		if err != nil {
			return err
		} else if wantsJSON(c) {
			return printJSON(members)
		}
		return printRows(memberTable.section(members))
	})
}

func addMember(c *cli.Context, newcomer admin.Newcomer) error {
	if newcomer.PeerURL == nil || newcomer.ClientURL == nil {
		return command.Usagef("a new member needs --%s and --%s", peerURLFlag, clientURLFlag)
	}
	return admitMember(c, newcomer, "added", (*admin.Client).AddMember)
}

func replaceMember(c *cli.Context, newcomer admin.Newcomer) error {
	return admitMember(c, newcomer, "replaced", (*admin.Client).ReplaceMember)
}

func admitMember(c *cli.Context, newcomer admin.Newcomer, done string, admit func(*admin.Client, context.Context, admin.Newcomer) (admin.Admission, error)) error {
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		admission, err := admit(cluster, ctx, newcomer)
		if err != nil {
			return err
		}
		steps := admission.Joining(cluster.Prefix())
		if wantsJSON(c) {
			return printJSON(steps)
		}
		_, err = fmt.Printf("member %s %s; %s", admission.Name, done, describeJoining(steps))
		return err
	})
}

func removeMember(c *cli.Context, which admin.Newcomer) error {
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		removed, err := cluster.RemoveMember(ctx, which.Name)
		if err != nil {
			return err
		}
		return printResults(c, result{Kind: memberKind, Name: removed.String(), Result: admin.Deleted, State: "removed"})
	})
}
