package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/e2e/harness"
)

// startAsPrinted starts a coordinator by the command that coordctl has printed.
func startAsPrinted(t *testing.T, printed string, more ...string) *harness.Process {
	t.Helper()
	_, line, found := strings.Cut(printed, "\n  coordinator ")
	require.True(t, found, printed)
	line, _, _ = strings.Cut(line, "\n")
	args := strings.Fields(line)
	return harness.Start(t, args[1], "coordinator", append(args, more...)...)
}

func memberStates(t *testing.T, listed string) map[string]admin.MemberState {
	t.Helper()
	var members []admin.Member
	require.NoError(t, json.Unmarshal([]byte(listed), &members))
	states := map[string]admin.MemberState{}
	for _, m := range members {
		states[m.Name] = m.State
	}
	return states
}

func requireRefused(t *testing.T, c *harness.Cluster, why string, args ...string) {
	t.Helper()
	result := c.Try("", append(args, "--command-timeout", harness.Patience.String(), "--dial-timeout", harness.Patience.String())...)
	require.Equal(t, 1, result.Status, result.Stdout)
	require.Contains(t, result.Stderr, why)
}

func newMemberFlags(scheme string) []string {
	return []string{"--client-url", scheme + "://" + harness.FreeAddress(), "--peer-url", scheme + "://" + harness.FreeAddress()}
}

func TestGrowsFromOneMemberToThree(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{Coordinators: 1, Flags: []string{"--ttl", shortTTL, "--quota-backend-bytes", "1GiB"}})
	b, d := newMemberFlags("http"), newMemberFlags("http")
	all := []string{c.Endpoints[0], b[1], d[1]}
	startWorkers(c, 2, append([]string{"--endpoints", strings.Join(all, ",")}, steadyTTL...)...)
	c.Apply("orders", 4, 2)
	before, began := c.Settle(2), time.Now()

	requireRefused(t, c, "the only one that votes", "member", "remove", "c0")
	requireRefused(t, c, "there is a member c0 already", append([]string{"member", "add", "c0"}, b...)...)
	requireRefused(t, c, "restart it with other --listen-peer-urls", append([]string{"member", "add", "b"}, newMemberFlags("https")...)...)
	printed := c.Run("", append([]string{"member", "add", "b"}, b...)...)
	require.Contains(t, printed, "--quota-backend-bytes 1073741824")
	require.Equal(t, printed, c.Run("", append([]string{"member", "add", "b"}, b...)...), "it can be run again")
	requireRefused(t, c, "they join one at a time", append([]string{"member", "add", "d"}, d...)...)
	_, err := c.Client.Put(t.Context(), "outside", "1")
	require.NoError(t, err, "a member that has not started costs no quorum")

	startAsPrinted(t, printed).AwaitLog("standing by")
	startAsPrinted(t, c.Run("", append([]string{"member", "add", "d"}, d...)...)).AwaitLog("standing by")
	c.Endpoints = all
	c.Client.SetEndpoints(all...)
	harness.Eventually(t, "all three stand", func() bool { return len(c.Standing()) == 3 })

	c.Coordinators[0].Kill()
	forget(c, 0)
	harness.Eventually(t, "a newcomer leads", func() bool { return len(c.Standing()) == 2 })
	require.Equal(t, before, c.Settle(2))
	// Its flags still say that it is alone.
	c.Coordinators[0].Restart().AwaitLog("standing by")
	require.Empty(t, c.History().Since(began))
}

func TestReplacesADeadMember(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, threeCoordinators)
	startWorkers(c, 2, steadyTTL...)
	c.Apply("orders", 4, 2)
	before, began := c.Settle(2), time.Now()
	requireRefused(t, c, "stop its coordinator first", "member", "replace", "c0")

	c.Coordinators[0].Kill()
	forget(c, 0)
	harness.Eventually(t, "two stand", func() bool { return len(c.Standing()) == 2 })
	require.Equal(t, admin.MemberUnreachable, memberStates(t, c.Run("", "member", "list", "-o", "json"))["c0"])
	requireRefused(t, c, "the quorum would be lost", "member", "remove", "c1")
	printed := c.Run("", "member", "replace", "c0")

	old := c.Coordinators[0].Restart()
	require.Equal(t, 1, old.Wait())
	require.Contains(t, old.Log(), "start with an empty data folder")
	replacement := startAsPrinted(t, printed)
	replacement.AwaitLog("standing by")

	// With the same command and its disk lost again, it must not take the place of the member that has voted.
	replacement.Kill()
	amnesiac := startAsPrinted(t, printed)
	require.Equal(t, 1, amnesiac.Wait())
	require.Contains(t, amnesiac.Log(), "run 'coordctl member replace c0'")
	startAsPrinted(t, c.Run("", "member", "replace", "c0")).AwaitLog("standing by")

	require.Equal(t, "member c2 removed\n", c.Run("", "member", "remove", "c2"))
	require.Equal(t, 1, c.Coordinators[2].Wait())
	forget(c, 1)
	require.Len(t, memberStates(t, c.Run("", "member", "list", "-o", "json")), 2)
	require.Equal(t, before, c.Settle(2))
	require.Empty(t, c.History().Since(began))
}

func TestMembersOfAnOutsideEtcdAreOnlyListed(t *testing.T) {
	t.Parallel()
	c := harness.StartEtcd(t)
	requireRefused(t, c, "change its members with etcdctl", append([]string{"member", "add", "b"}, newMemberFlags("http")...)...)
	require.Equal(t, map[string]admin.MemberState{"default": admin.MemberLeads}, memberStates(t, c.Run("", "member", "list", "-o", "json")))
	for _, line := range []string{"", "lsit", "list c0", "add", "add b", "remove a/b", "replace b --peer-url 127.0.0.1:1", "replace b --peer-url http://0.0.0.0:1"} {
		require.Equal(t, 2, c.Try("", append([]string{"member"}, strings.Fields(line)...)...).Status, line)
	}
}
