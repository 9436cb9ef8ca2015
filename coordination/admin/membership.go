package admin

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/coordinator/coordinator/internal/listen"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/internal/words"
)

// membershipPatience outlasts the 5 s for which etcd wants its members to have been connected before any change.
const membershipPatience = 20 * time.Second

// A Newcomer is a member that is yet to start. Its URLs are those by which others will reach it.
type Newcomer struct {
	Name               string
	PeerURL, ClientURL *url.URL
}

// An Admission is what a newcomer needs in order to start.
type Admission struct {
	Newcomer
	// Others are the members that it joins.
	Others []Member
}

// AddMember makes a place for a newcomer in the embedded etcd. It has no vote until it has started and caught up,
// so the quorum is safe if it never does. Adding the same one again changes nothing.
func (c *Client) AddMember(ctx context.Context, newcomer Newcomer) (Admission, error) {
	members, err := c.embeddedMembers(ctx)
	if err != nil {
		return Admission{}, err
	}
	admission := Admission{newcomer, slices.DeleteFunc(members, func(m Member) bool { return !m.Votes && m.Name == "" && m.hasPeer(newcomer.PeerURL) })}
	if err := admission.check(); err != nil {
		return Admission{}, err
	}
	return admission, c.admit(ctx, newcomer)
}

// RemoveMember takes a member, by name or ID, out of the embedded etcd. If its coordinator runs, that stops.
func (c *Client) RemoveMember(ctx context.Context, name string) (Member, error) {
	member, _, err := c.dispensable(ctx, name)
	if err != nil {
		return member, err
	}
	return member, c.expel(ctx, member)
}

// ReplaceMember removes a dead member, and adds a newcomer of its name. A URL that is nil stays as it was.
func (c *Client) ReplaceMember(ctx context.Context, newcomer Newcomer) (Admission, error) {
	old, others, err := c.dispensable(ctx, newcomer.Name)
	switch {
	case err != nil:
		return Admission{}, err
	case old.Name == "":
		return Admission{}, fmt.Errorf("member %s has never started; start it, or remove it", old)
	case old.State != MemberUnreachable && old.State != MemberUnstarted:
		return Admission{}, fmt.Errorf("member %s is running; stop its coordinator first", old)
	case newcomer.ClientURL == nil && len(old.ClientURLs) == 0:
		return Admission{}, fmt.Errorf("member %s never told its client URL; give one", old)
	}
	newcomer.Name = old.Name
	if newcomer.PeerURL == nil {
		newcomer.PeerURL, err = url.Parse(old.PeerURLs[0])
	}
	if newcomer.ClientURL == nil && err == nil {
		newcomer.ClientURL, err = url.Parse(old.ClientURLs[0])
	}
	if err != nil {
		return Admission{}, fmt.Errorf("member %s: %w", old, err)
	}
	admission := Admission{newcomer, others}
	if err := admission.check(); err != nil {
		return Admission{}, err
	}
	if err := c.expel(ctx, old); err != nil {
		return Admission{}, err
	}
	return admission, failed(c.admit(ctx, newcomer), "member %s is removed, and has yet to be added again with 'coordctl member add'", old)
}

func (m Member) hasPeer(u *url.URL) bool { return slices.Contains(m.PeerURLs, u.String()) }

func (c *Client) embeddedMembers(ctx context.Context) ([]Member, error) {
	members, embedded, err := c.members(ctx, true)
	if err != nil && !retry.Denied(err) {
		return nil, fmt.Errorf("%w; a change of members needs a majority of them running", err)
	} else if err == nil && !embedded {
		return nil, errors.New("this etcd is not embedded in the coordinators; change its members with etcdctl")
	}
	return members, err
}

// dispensable finds a member, if the others have a quorum without it.
func (c *Client) dispensable(ctx context.Context, name string) (member Member, others []Member, _ error) {
	members, err := c.embeddedMembers(ctx)
	if err != nil {
		return member, nil, err
	}
	i := slices.IndexFunc(members, func(m Member) bool { return m.Name == name || m.ID == name })
	if i < 0 {
		return member, nil, notFound("member", name)
	}
	member = members[i]
	others = slices.Delete(members, i, i+1)
	var voters int
	var down []string
	for _, other := range others {
		if other.Votes {
			if voters++; !other.serves() {
				down = append(down, fmt.Sprintf("%s (%s)", other, other.State))
			}
		}
	}
	switch {
	case voters == 0:
		err = fmt.Errorf("member %s is the only one that votes", member)
	case member.Votes && voters-len(down) <= voters/2:
		err = fmt.Errorf("without member %s the quorum would be lost: of the %s left, %s cannot vote; mend or replace that first",
			member, words.Count(voters, "member"), strings.Join(down, " and "))
	}
	return member, others, err
}

func (a Admission) check() error {
	for _, other := range a.Others {
		switch {
		case other.Name == a.Name:
			return fmt.Errorf("there is a member %s already; if it is dead, run 'coordctl member replace %[1]s'", other)
		case !other.Votes:
			return fmt.Errorf("member %s at %s has yet to join, and they join one at a time; start it, or remove it", other, strings.Join(other.PeerURLs, ","))
		}
		for _, u := range []*url.URL{a.PeerURL, a.ClientURL} {
			if slices.ContainsFunc(slices.Concat(other.PeerURLs, other.ClientURLs), func(taken string) bool { return strings.HasSuffix(taken, "//"+u.Host) }) {
				return fmt.Errorf("member %s has the address %s already", other, u.Host)
			}
		}
		if err := a.checkReach(other); err != nil {
			return err
		}
	}
	return nil
}

// checkReach refuses a newcomer that could not speak with another member.
func (a Admission) checkReach(other Member) error {
	theirs, err := url.Parse(other.PeerURLs[0])
	switch {
	case err != nil:
		return fmt.Errorf("member %s: %w", other, err)
	case listen.Loopback(theirs.Hostname()) == listen.Loopback(a.PeerURL.Hostname()) && theirs.Scheme == a.PeerURL.Scheme:
		return nil
	case len(a.Others) == 1:
		return fmt.Errorf("%s cannot be a peer of member %s at %s: both must be on loopback or neither, with one scheme; "+
			"to move %[2]s, restart it with other --listen-peer-urls", a.PeerURL, other, theirs)
	default:
		return fmt.Errorf("%s cannot be a peer of member %s at %s: both must be on loopback or neither, with one scheme", a.PeerURL, other, theirs)
	}
}

func (c *Client) admit(ctx context.Context, newcomer Newcomer) error {
	return failed(changeMembers(ctx, rpctypes.ErrPeerURLExist, func(ctx context.Context) error {
		_, err := c.etcd.MemberAddAsLearner(ctx, []string{newcomer.PeerURL.String()})
		return err
	}), "add member %s", newcomer.Name)
}

func (c *Client) expel(ctx context.Context, member Member) error {
	return failed(changeMembers(ctx, rpctypes.ErrMemberNotFound, func(ctx context.Context) error {
		_, err := c.etcd.MemberRemove(ctx, member.id)
		return err
	}), "remove member %s", member)
}

// changeMembers takes one error to mean that an earlier attempt has done it.
func changeMembers(ctx context.Context, done error, change func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, membershipPatience, fmt.Errorf("etcd has not agreed in %v", membershipPatience))
	defer cancel()
	return retry.Do(ctx, nil, "", func(ctx context.Context) error {
		if err := change(ctx); !errors.Is(err, done) {
			return err
		}
		return nil
	})
}
