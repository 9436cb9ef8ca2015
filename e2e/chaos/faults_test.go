package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/internal/testproxy"
)

// A kind of fault lasts for a random time, from a tenth of its longest.
type kind struct {
	name string
	// weight is how many times it is in each deck of a soak.
	weight  int
	longest time.Duration
	// targets are the choices. A fault has its target to itself.
	targets func(*rig) []target
	inject  func(*fault) (heal func())
	// fatal says that it ends its target's processes.
	fatal bool
}

// A target is some processes, or else some part of the rig.
type target struct {
	nodes []*node
	part  string
}

const (
	// Faults that are longer than a lease and those that are shorter find different bugs.
	pastLease = 8 * time.Second
	brief     = 3 * time.Second
)

var restartEverything = kind{"restart everything", 2, pastLease, everything, kill, true}

var kinds = []kind{
	{"kill the leader", 2, pastLease, theLeader, kill, true},
	{"kill a coordinator and its member", 2, pastLease, eachMember, kill, true},
	{"stop a coordinator and its member", 1, brief, eachMember, stop, true},
	{"pause the leader", 2, pastLease, theLeader, pause, false},
	{"pause a coordinator and its member", 1, pastLease, eachMember, pause, false},
	{"revoke the leader's lease", 2, 0, part("election"), depose, false},
	{"cut the leader's links", 1, pastLease, outsidersLinks, asLeader(cut), false},
	{"stall the leader's links", 2, pastLease, outsidersLinks, asLeader(stall), false},
	{"delay the leader's links", 1, pastLease, outsidersLinks, asLeader(delay), false},

	{"kill workers", 4, pastLease, eachHolder, kill, true},
	{"stop workers", 3, brief, eachHolder, stop, true},
	{"pause workers", 5, pastLease, eachHolder, pause, false},
	{"cut workers' links", 4, pastLease, holdersLinks, cut, false},
	{"stall workers' links", 5, pastLease, holdersLinks, stall, false},
	{"delay workers' links", 3, pastLease, holdersLinks, delay, false},
	{"stall users' links", 2, brief, usersLinks, stall, false},

	{"cut a member off", 2, pastLease, part("peers"), isolate, false},
	{"stall the link to a member", 1, pastLease, part("peers"), stallPeer, false},
	{"delay the links between members", 1, pastLease, part("peers"), delayPeers, false},
	{"lose the quorum: kill two members", 1, pastLease, twoMembers, kill, true},
	{"lose the quorum: cut all members off", 1, pastLease, part("peers"), isolateAll, false},
	{"restart most processes", 1, pastLease, allButElders, kill, true},
	restartEverything,

	{"compact", 3, 0, part("storage"), compact, false},
	{"fill the quota", 1, brief, part("storage"), fillQuota, false},
	{"garbage in stray keys", 1, brief, part("garbage"), strayKeys, false},
	{"garbage over a spec", 2, brief, part("garbage"), damageSpec, false},
	{"garbage over a leased key", 2, 0, part("garbage"), damageLeased, false},
	{"garbage over results", 2, 0, part("garbage"), damageResults, false},
	{"garbage over results for the next leader", 2, 0, theLeader, damageUnseen, false},
}

func each(nodes []*node, part string) (targets []target) {
	for _, n := range nodes {
		targets = append(targets, target{[]*node{n}, part})
	}
	return targets
}

func part(name string) func(*rig) []target {
	return func(*rig) []target { return []target{{part: name}} }
}

func eachMember(r *rig) []target     { return each(r.members, "") }
func eachHolder(r *rig) []target     { return each(r.holders, "") }
func holdersLinks(r *rig) []target   { return each(r.holders, "links") }
func outsidersLinks(r *rig) []target { return each([]*node{r.outsider}, "links") }
func usersLinks(r *rig) []target     { return each([]*node{r.users}, "links") }
func everything(r *rig) []target {
	return []target{{nodes: slices.Concat(r.coordinators(), r.holders)}}
}

func allButElders(r *rig) []target {
	return []target{{nodes: slices.DeleteFunc(everything(r)[0].nodes, func(n *node) bool { return slices.Contains(r.elders(), n) })}}
}

func theLeader(r *rig) []target {
	if leader := r.leader(); leader != nil {
		return each([]*node{leader}, "")
	}
	return nil
}

func twoMembers(r *rig) (targets []target) {
	for i, m := range r.members {
		targets = append(targets, target{nodes: []*node{m, r.members[(i+1)%members]}})
	}
	return targets
}

// A fault is one of a kind, on a target.
type fault struct {
	*rig
	*rand.Rand
	target
	note func(string)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// insist calls etcd until it answers. Other faults end by themselves, so it has to.
func (f *fault) insist(attempt func(context.Context) error) {
	ctx, cancel := context.WithTimeout(f.t.Context(), harness.Patience)
	defer cancel()
	assert.NoError(f.t, retry.Do(ctx, nil, "", attempt))
}

// kill brings its processes back over a few seconds.
func kill(f *fault) (heal func()) {
	for _, n := range f.nodes {
		n.doom().Signal(syscall.SIGKILL)
	}
	return func() {
		for _, i := range f.Perm(len(f.nodes)) {
			f.nodes[i].process().Wait()
			f.nodes[i].restart()
			time.Sleep(time.Duration(f.IntN(400)) * time.Millisecond)
		}
	}
}

func stop(f *fault) (heal func()) {
	terminate(f.t, f.nodes[0])
	return f.nodes[0].restart
}

// terminate requires a clean exit of a process that is far enough along to have heard the signal.
func terminate(t assert.TestingT, n *node) {
	p := n.doom()
	p.AwaitLog("[INFO]")
	p.Signal(syscall.SIGTERM)
	assert.Zero(t, p.Wait(), "the exit status of %s, in %s", n.name, p.Dir())
}

func pause(f *fault) (heal func()) {
	p := f.nodes[0].process()
	p.Signal(syscall.SIGSTOP)
	return func() { p.Signal(syscall.SIGCONT) }
}

func depose(f *fault) (heal func()) {
	f.insist(func(ctx context.Context) error {
		leader := f.leader()
		if leader == nil {
			return errors.New("nobody leads")
		}
		return f.Admin.Depose(ctx, leader.name)
	})
	return func() {}
}

// asLeader first sends those who stand before the target to the back of the line.
func asLeader(inject func(*fault) func()) func(*fault) func() {
	return func(f *fault) func() {
		f.insist(func(ctx context.Context) error {
			standing, err := f.Admin.Coordinators(ctx)
			at := slices.Index(standing, f.nodes[0].name)
			if at < 0 {
				return errors.Join(err, errors.New("it does not stand"))
			}
			for _, name := range slices.Backward(standing[:at]) {
				err = errors.Join(err, f.Admin.Depose(ctx, name))
			}
			return err
		})
		time.Sleep(time.Duration(f.IntN(500)) * time.Millisecond) // so that it is caught at any step of taking over
		return inject(f)
	}
}

func breakLinks(links []*testproxy.Proxy, how func(*testproxy.Proxy)) (heal func()) {
	for _, link := range links {
		how(link)
	}
	return func() {
		for _, link := range links {
			link.Mend()
		}
	}
}

// someLinks are those to every member, or at times to one.
func (f *fault) someLinks() []*testproxy.Proxy {
	links := f.nodes[0].links
	return pick(f.Rand, links, links, links, []*testproxy.Proxy{pick(f.Rand, links...)})
}

// stalling holds back one direction or both. What was held arrives late.
func (f *fault) stalling() func(*testproxy.Proxy) {
	return pick(f.Rand, (*testproxy.Proxy).Freeze, (*testproxy.Proxy).HoldRequests, (*testproxy.Proxy).HoldAnswers)
}

func (f *fault) delaying(most time.Duration) func(*testproxy.Proxy) {
	by := time.Duration(f.Int64N(int64(most)))
	return func(link *testproxy.Proxy) { link.Delay(by) }
}

func cut(f *fault) (heal func())   { return breakLinks(f.someLinks(), (*testproxy.Proxy).Cut) }
func stall(f *fault) (heal func()) { return breakLinks(f.someLinks(), f.stalling()) }
func delay(f *fault) (heal func()) {
	return breakLinks(f.someLinks(), f.delaying(1200*time.Millisecond))
}

func isolate(f *fault) (heal func())    { return f.Isolate(f.IntN(members)) }
func isolateAll(f *fault) (heal func()) { return breakLinks(f.PeerLinks, (*testproxy.Proxy).Cut) }
func delayPeers(f *fault) (heal func()) {
	return breakLinks(f.PeerLinks, f.delaying(300*time.Millisecond))
}

func stallPeer(f *fault) (heal func()) {
	return breakLinks([]*testproxy.Proxy{pick(f.Rand, f.PeerLinks...)}, f.stalling())
}

// compact goes as far as the recorder has read, and so past every other watcher that lags.
func compact(f *fault) (heal func()) {
	f.compacting.Lock()
	defer f.compacting.Unlock()
	f.insist(func(ctx context.Context) error {
		if _, err := f.Client.Compact(ctx, f.Recorded()); !errors.Is(err, rpctypes.ErrCompacted) {
			return err
		}
		return nil
	})
	return func() {}
}

// fillQuota writes until etcd refuses, and later deletes it all. Only the members' own upkeep gives the room back.
func fillQuota(f *fault) (heal func()) {
	const folder = "ballast/"
	f.compacting.Lock()
	ballast := strings.Repeat("x", 256<<10)
	for i, full := 0, false; !full && !f.t.Failed(); i++ {
		f.insist(func(ctx context.Context) error {
			_, err := f.Client.Put(ctx, fmt.Sprint(folder, i), ballast)
			if full = errors.Is(err, rpctypes.ErrNoSpace); full {
				return nil
			}
			return err
		})
	}
	return func() {
		defer f.compacting.Unlock()
		f.insist(func(ctx context.Context) error {
			_, err := f.Client.Delete(ctx, folder, clientv3.WithPrefix())
			if err == nil {
				_, err = f.Client.Put(ctx, "room", "")
			}
			return err
		})
	}
}

// A tally counts by name. It is safe for concurrent use.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name]++
}

func (t *tally) total() (sum int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, count := range t.counts {
		sum += count
	}
	return sum
}
