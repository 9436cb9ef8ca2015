package embedded

import "context"

// InTurn runs work as a defragmentation is run, by the lease or, as when etcd is full, by the flag.
func (m *Member) InTurn(ctx context.Context, full bool, work func() error) error {
	u := &upkeep{server: m.etcd.Server}
	if full {
		return u.inFlaggedTurn(ctx, false, work)
	}
	return u.inLeasedTurn(ctx, work)
}
