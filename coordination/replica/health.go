package replica

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/coordinator/coordinator/internal/retry"
)

var errNoEtcd = errors.New("waiting for etcd")

// health knows whether the replica leads, or could take over.
type health struct {
	view atomic.Pointer[view]
	// However many ask, etcd has one read at a time to answer.
	asking singleflight.Group
}

func (h *health) ready() error {
	v := h.view.Load()
	if v == nil {
		return errNoEtcd
	} else if !v.mirror.Loaded() {
		return errors.New("reading the cluster from etcd")
	}
	_, err, _ := h.asking.Do("", func() (any, error) { return nil, v.stands() })
	return err
}

// stands asks etcd, and so fails without a quorum.
func (v *view) stands() error {
	ctx, cancel := context.WithTimeout(context.Background(), retry.AttemptTimeout)
	defer cancel()
	names, err := v.cluster.Coordinators(ctx)
	if err == nil && !slices.Contains(names, v.name) {
		return errors.New("not standing for election")
	}
	return err
}
