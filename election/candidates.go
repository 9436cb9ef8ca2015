package election

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/mirror"
)

// A Candidate stands for election. Revoking its lease ends that.
type Candidate struct {
	Value string
	Lease clientv3.LeaseID
}

// Candidates lists those that stand now. The first is the leader, and the rest follow in turn.
func Candidates(ctx context.Context, client *clientv3.Client, prefix string) ([]Candidate, error) {
	records, _, err := mirror.Load(ctx, mirror.Config{Client: client, Key: prefix})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(records, func(x, y mirror.Record) int { return cmp.Compare(x.Created, y.Created) })
	var candidates []Candidate
	for _, r := range records {
		if isCandidate(prefix, r) {
			candidates = append(candidates, Candidate{Value: string(r.Value), Lease: r.Lease})
		}
	}
	return candidates, nil
}

func candidateKey(prefix string, id clientv3.LeaseID) string { return fmt.Sprintf("%s%x", prefix, id) }

// isCandidate is false for a stray key, which would otherwise keep everyone waiting for ever.
func isCandidate(prefix string, r mirror.Record) bool {
	return r.Lease != clientv3.NoLease && r.Key == candidateKey(prefix, r.Lease)
}
