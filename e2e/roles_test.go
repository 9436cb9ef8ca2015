package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
)

const (
	everyRole = "coordinator=c worker=w1,w10 fleet=web operator=ops user=ana,ana2 read-only=dash"
	waitLong  = " --timeout 1m"
)

func TestRolesConfineEachAccount(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]struct{ embedded, certificates bool }{
		"passwords on a separate etcd":     {},
		"certificates on an embedded etcd": {embedded: true, certificates: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSecured(t, setup.certificates)
			if setup.embedded {
				coordinator := s.startEmbedded("--log-level", "trace")
				s.enable(everyRole)
				defer func() { require.NotContains(t, coordinator.Log(), s.password("root")) }()
			} else {
				s.startEtcd()
				s.enable(everyRole)
				s.startCoordinator()
			}
			for _, worker := range []string{"w1", "w10"} {
				s.startWorker(worker, "--capacity", "cpu=4", "--address", worker+":1", "--", "sh", "-c", `[ "$COORD_JOB" = brief ] || exec sleep 600`).AwaitLog("joined")
			}
			checkCommandsOfEachRole(s)
			checkWhatEachRoleWrites(s)
			checkLeasesAreTheirHolders(s)
			checkAValueCannotNameAnotherUser(s)
			s.expect("ops", "", "drain w10"+waitLong, 0, "drained")
			s.expect("ops", "", "evict w10", 0, "evicted")
		})
	}
}

func checkCommandsOfEachRole(s *secured) {
	const (
		settings = `[{kind: PartitionSet, name: s, partitions: 2}, {kind: Queue, name: root.plan, reservable: {capacity: {cpu: 4}}},
			{kind: Queue, name: root.own, users: [ana]}]`
		reservation = `{kind: Reservation, name: r, queue: root.plan, arrival: 2100-01-01T12:00:00Z, deadline: 2100-01-01T13:00:00Z,
			stages: [{resources: {cpu: 1}, duration: 1h}]}`
		jobs = `[{kind: Job, name: brief, gang: true, retention: 1ms, groups: [{name: g, count: 2}]}, {kind: Job, name: etl, groups: [{name: g}]}]`

		user     = `permission denied\n.*"ana2" has the role user under /coordinator/, and may only look, and change its own jobs`
		readOnly = `permission denied\n.*"dash" has the role read-only`
		worker   = `permission denied\n.*"w1" has the role worker`
	)
	for _, step := range []struct {
		account, stdin, line string
		status               int
		pattern              string
	}{
		{"ops", settings, "apply -f -", 0, "partitionset s created"},
		{"ana", reservation, "apply -f -", 0, "reservation ana/r created; accepted"},
		{"ana", jobs, "apply -f -", 0, "job ana/brief created\njob ana/etl created"},
		{"ana", "", "scale etl g 2", 0, "ana/etl"},
		{"ana", "", "move etl root.own", 0, "moved to root.own"},
		{"dash", "", "wait" + waitLong, 0, ""},
		{"dash", "", "status", 0, "Workers: +2"},
		{"dash", "", "explain job etl", 0, "running"},
		{"dash", "", "explain task etl g 0", 0, "Why there"},
		{"dash", "", "explain partition s 0", 0, "Last moved"},
		{"dash", "", "explain assignment s", 0, "in all"},
		{"dash", "", "explain worker w1", 0, "LATELY"},
		{"dash", "", "explain user ana", 0, "root.own"},
		{"dash", "", "explain pool default", 0, "Workers: +2"},
		{"dash", "", "plan --without w1", 0, "Without: +w1"},
		{"dash", "", "check", 0, "Violations: +0"},
		{"dash", "", "timeline", 0, "ana/r"},
		{"dash", "", "backup " + filepath.Join(s.t.TempDir(), "backup"), 0, ""},
		{"ana2", jobs, "plan -f -", 0, "etl"},
		{"ana2", "", "get queues", 0, "own"},

		{"ana2", "{kind: Job, name: etl, user: ana, groups: [{name: g}]}", "apply -f -", 1, user},
		{"ana2", strings.Replace(reservation, "name: r", "name: r, prefer: early, user: ana", 1), "apply -f -", 1, user},
		{"ana2", "", "cancel etl", 1, user},
		{"ana2", "", "delete reservation ana/r", 1, user},
		{"ana2", "{kind: Queue, name: root.own}", "apply -f -", 1, user},
		{"ana2", "", "drain w1", 1, user},
		{"ana2", "", "evict w1", 1, user},
		{"ana2", "", "roles operator=eve", 1, user},
		{"ana2", "{kind: Job, name: j, queue: root.own, groups: [{name: g}]}", "apply -f -", 2, "ana2 is not among the users of queue root.own"},
		{"ana2", "{kind: Job, name: j, reservation: ana/r, groups: [{name: g}]}", "apply -f -", 2, "reservation: "},
		{"dash", jobs, "apply -f -", 1, readOnly},
		{"w1", "", "get workers --watch", 1, worker},
		{"w1", "", "wait", 1, worker},
		{"w1", "", "worker --name w2", 1, worker},

		{"ana", "", "cancel etl", 0, "ana/etl"},
		{"ana", "", "wait job etl" + waitLong, 1, "cancelled"},
		{"ana", "", "rerun etl", 0, "ana/etl"},
		{"ops", "", "delete job ana/etl", 0, "deleted"},
		{"ana", "", "delete reservation r", 0, "deleted"},
	} {
		s.expect(step.account, step.stdin, step.line, step.status, step.pattern)
	}
	dash := s.client("dash")
	harness.Eventually(s.t, "the gang has run, and the leader has removed it", func() bool {
		found, err := dash.Get(s.t.Context(), records.DefaultPrefix+"specs/jobs/ana/brief")
		return err == nil && found.Count == 0
	})
}

// checkWhatEachRoleWrites puts and deletes in a branch that is never taken, which etcd checks all the same.
func checkWhatEachRoleWrites(s *secured) {
	writers := map[string]string{
		"workers/w1": "w1 ops", "workers/w10": "w10 ops", "workers/w1/0": "ops",
		"workers/web-1": "web ops", "reports/web-1/0": "web ops", "workers/web": "ops", "workers/web.1": "ops", "reports/web2-1/0": "ops",
		"results/grants/web-1/0": "c",
		"reports/w1/0":           "w1 ops", "reports/w1/tasks/0": "w1 ops", "reports/w10/0": "w10 ops",
		"specs/jobs/ana/j": "ana ops c", "specs/jobs/ana2/j": "ana2 ops c", "specs/jobs/w1/j": "ops c",
		"specs/reservations/ana/r": "ana ops c", "specs/reservations/ana2/r": "ana2 ops c",
		"specs/fences/ana": "ana ops", "specs/fences/ana2": "ana2 ops", "../coordinator2/specs/sets/s": "",
	}
	keys := records.Under("")
	for _, kind := range records.Kinds() {
		key := strings.TrimPrefix(keys.Of(kind), keys.Prefix())
		if strings.HasSuffix(key, "/") {
			key += "x"
		}
		switch {
		case kind.IsResult() || kind == records.Candidate:
			writers[key] = "c"
		case kind == records.JobSpec || kind == records.ReservationSpec:
			writers[key] = "ops c"
		default:
			writers[key] = "ops"
		}
	}
	writers["results/grants/w1/0"], writers["results/status/jobs/ana/j"], writers["specs/users/ana"] = "c", "c", "ops"
	for _, account := range []string{"c", "w1", "w10", "web", "ops", "ana", "ana2", "dash"} {
		client := s.client(account)
		for path, allowed := range writers {
			key := filepath.Join(keys.Prefix(), path)
			for _, write := range []clientv3.Op{clientv3.OpPut(key, "{}"), clientv3.OpDelete(key)} {
				_, err := client.Txn(s.t.Context()).Else(write).Commit()
				if strings.Contains(" "+allowed+" ", " "+account+" ") {
					require.NoError(s.t, err, "%s writes %s", account, key)
				} else {
					require.ErrorIs(s.t, err, rpctypes.ErrPermissionDenied, "%s writes %s", account, key)
				}
			}
		}
	}
	for _, account := range []string{"w1", "web"} {
		_, err := s.client(account).Get(s.t.Context(), keys.Pages(records.GrantPage, "w10"), clientv3.WithPrefix())
		require.ErrorIs(s.t, err, rpctypes.ErrPermissionDenied)
	}
}

func checkLeasesAreTheirHolders(s *secured) {
	keys, ctx := records.Under(""), s.t.Context()
	for _, key := range []string{keys.Named(records.Registration, "w10"), keys.Of(records.Candidate)} {
		found, err := s.client("dash").Get(ctx, key, clientv3.WithPrefix())
		require.NoError(s.t, err)
		lease := clientv3.LeaseID(found.Kvs[0].Lease)
		for account, own := range map[string]string{"w1": "reports/w1/9", "ana": "specs/jobs/ana/j", "dash": "specs/pause"} {
			client := s.client(account)
			_, err = client.Revoke(ctx, lease)
			require.ErrorIs(s.t, err, rpctypes.ErrPermissionDenied, "%s revokes the lease of %s", account, key)
			_, err = client.Put(ctx, keys.Prefix()+own, "{}", clientv3.WithLease(lease))
			require.ErrorIs(s.t, err, rpctypes.ErrPermissionDenied, "%s joins the lease of %s", account, key)
		}
	}
}

func checkAValueCannotNameAnotherUser(s *secured) {
	ana2 := s.client("ana2")
	for key, value := range map[string]string{
		"specs/jobs/ana2/forged": `{"format": 1, "name": "forged", "user": "ana", "queue": "root.own", "groups": [{"name": "g"}]}`,
		"specs/reservations/ana2/forged": `{"format": 1, "name": "forged", "user": "ana", "queue": "root.plan", "deadline": "2100-01-01T13:00:00Z",
			"stages": [{"resources": {"cpu": "1"}, "duration": "1h"}]}`,
		"specs/jobs/ana2/raw": `{"format": 1, "name": "raw", "queue": "root.own", "groups": [{"name": "g"}]}`,
	} {
		_, err := ana2.Put(s.t.Context(), records.DefaultPrefix+key, value)
		require.NoError(s.t, err)
	}
	s.expect("dash", "", "wait"+waitLong, 0, "")
	const mismatch = `ana2/forged[^\n]*user: is "ana", but the key says "ana2"`
	s.expect("dash", "", "status", 0, "jobs/"+mismatch+".*reservations/"+mismatch)
	s.expect("dash", "", "get job raw", 0, "waiting.*ana2 is not among the users of queue root.own")
}

func TestRolesCanBeSetUpAgainAndLockNobodyOutUnawares(t *testing.T) {
	t.Parallel()
	s := newSecured(t, false)
	s.startEtcd()
	anyone := func(name, program string, args ...string) *harness.Process {
		return harness.Start(t, name, program, append(args, s.flags("")...)...)
	}
	// The coordinator is named as etcd's member is, and is still no part of it.
	coordinator, worker := anyone("c", "coordinator", "--name", "default"), anyone("w1", "coordctl", "worker", "--name", "w1")
	s.expect("", "", "wait worker w1"+waitLong, 0, "")
	s.expect("", "", "roles user=ana:secret", 2, "^coordctl: the name of an account with a password cannot hold a colon")
	s.expect("", "", "roles usr=ana", 2, `did you mean "user"`)
	s.expect("", "", "roles user=root", 2, "etcd's own account")
	s.expect("", "", "roles --enable --force", 1, "still off: running coordinators would be locked out")
	s.expect("", "", "roles --enable --force coordinator=c", 1, "account c created.*still off: running workers would be locked out; add worker=w1")
	s.expect("", "", "roles --enable worker=w1", 1, "still off: .*1 coordinator and 1 worker now running")
	s.expect("", "", "roles user=bo,w1", 1, `^coordctl: "w1" cannot have the role user beside worker`)

	worker.Stop()
	coordinator.Stop()
	coordinator, worker = s.startCoordinator(), s.startWorker("w1")
	s.expect("", "{kind: PartitionSet, name: s, partitions: 1}", "apply -f -", 0, "")
	s.expect("", "", "wait worker w1"+waitLong, 0, "")
	s.enable("coordinator=c worker=w1 operator=ops user=ana")
	s.expect("", "", "status", 1, "authentication on; give --user")
	s.expect("ops", "{kind: PartitionSet, name: s, partitions: 2}", "apply -f -", 0, "changed")
	s.expect("ops", "", "wait"+waitLong, 0, "")
	require.Equal(t, 2, strings.Count(worker.Output(), "\n"), "each partition started once, and none stopped")
	require.NotContains(t, coordinator.Log(), "[ERROR]")

	root := s.client("root")
	revision := func() uint64 {
		status, err := root.AuthStatus(t.Context())
		require.NoError(t, err)
		return status.AuthRevision
	}
	before := revision()
	s.expect("root", "", "roles --enable worker=w1 user=ana", 0, "^account w1 unchanged.*account ana unchanged.*authentication already enabled\n$")
	require.Equal(t, before, revision())
	for _, path := range []string{s.passwords, filepath.Join(s.passwords, "ana"), filepath.Join(s.passwords, "root")} {
		requirePrivate(t, path)
	}

	_, err := root.RoleGrantPermission(t.Context(), "/coordinator/user:ana", "/coordinator/specs/pause", "", clientv3.PermissionType(clientv3.PermWrite))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(s.passwords, "ana"), []byte("chosen\r\n"), 0o600))
	s.expect("root", "", "roles user=ana", 0, "^account ana changed")
	s.expect("ana", "", "pause", 1, "has the role user")
	s.expect("root", "", "roles --prefix /other operator=ana", 0, "^account ana changed")
	s.expect("root", "", "roles none=ana,ops read-only=ops", 0, "^account ana deleted\naccount ops deleted\naccount ops created")
	s.expect("ana", "", "status", 1, "has the role none under /coordinator/")
	s.expect("ana", "", "pause --prefix /other", 0, "paused")
	s.expect("root", "", "roles", 0, "^NAME +ROLE\nc +coordinator\nw1 +worker\nops +read-only\n$")
	s.expect("root", "", "roles --certificates user=cy", 0, "^account cy created; its role is user\n$")
	require.NoError(t, os.WriteFile(filepath.Join(s.passwords, "cy"), []byte("chosen"), 0o600))
	s.expect("root", "", "roles user=cy", 1, "made to log in by certificate")
	s.expect("cy", "", "status", 1, "no password user")
}

func requirePrivate(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Zero(t, info.Mode().Perm()&0o077, "others may use %s", path)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestNewEmbeddedClusterIsSecuredWithoutForce(t *testing.T) {
	t.Parallel()
	s := newSecured(t, true)
	s.startEmbedded().AwaitLog("leading")
	s.expect("ops", "", "roles --enable --certificates operator=ops", 0, "authentication enabled")
	s.expect("ops", "", "wait"+waitLong, 0, "")
}
