package replica

import (
	"context"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/metrics"
	"github.com/coordinator/coordinator/internal/retry"
)

const (
	checkStorageEvery  = 10 * time.Second
	repeatWarningEvery = 10 * time.Minute
)

// watchStorage only reads and warns. Each call goes to the next member, so all are seen in turn.
func watchStorage(ctx context.Context, cluster *admin.Client, figures *metrics.Metrics, log hclog.Logger) {
	warned := map[admin.WarningKind]time.Time{}
	for going := true; going; going = retry.Sleep(ctx, checkStorageEvery) {
		storage, err := cluster.Storage(admin.WithPatience(ctx, checkStorageEvery))
		if retry.Denied(err) {
			figures.NoteStorage(nil)
			log.Warn("etcd does not tell this user its size, so there will be no warning before it fills", "error", err)
			return
		} else if err != nil {
			figures.NoteStorage(nil)
			continue // the election and the mirror report an etcd that does not answer
		}
		figures.NoteStorage(&storage)
		for _, warning := range storage.Warnings {
			if time.Since(warned[warning.Kind]) > repeatWarningEvery {
				warned[warning.Kind] = time.Now()
				log.Warn(warning.Text)
			}
		}
	}
}
