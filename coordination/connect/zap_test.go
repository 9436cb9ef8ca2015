package connect_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/auth"
	"go.uber.org/zap"

	"github.com/coordinator/coordinator/coordination/connect"
)

func warning(fields ...zap.Field) string {
	var log strings.Builder
	connect.Zap(hclog.New(&hclog.LoggerOptions{Output: &log, Level: hclog.Info}), func() bool { return true }).Warn("from etcd", fields...)
	return log.String()
}

func TestSlowLoginIsLoggedWithoutItsToken(t *testing.T) {
	login := &pb.InternalRaftRequest{Header: &pb.RequestHeader{}, Authenticate: &pb.InternalAuthenticateRequest{Name: "ana", SimpleToken: "sEcReT"}}
	line := warning(zap.Stringer("request", &pb.InternalRaftStringer{Request: login}))
	require.Contains(t, line, "name:ana")
	require.NotContains(t, line, "sEcReT")
}

func TestLookingForAnAccountIsNoWarning(t *testing.T) {
	require.Empty(t, warning(zap.Error(auth.ErrUserNotFound)))
	require.Empty(t, warning(zap.Error(auth.ErrRoleNotFound)))
	require.Contains(t, warning(zap.Error(auth.ErrPermissionDenied)), "[WARN]")
}
