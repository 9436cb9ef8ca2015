package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/parallel"
)

// read makes several reads at one revision.
func (c *Client) read(ctx context.Context, reads ...clientv3.Op) ([]mirror.Record, error) {
	for {
		if found, err := c.readInPages(ctx, reads); !errors.Is(err, rpctypes.ErrCompacted) {
			if err = cmp.Or(failed(err, "read from etcd"), c.refuseNewerResults(found)); err != nil {
				return nil, err
			}
			return found, nil
		}
	}
}

// keysPerPage keeps each answer quick, so that a large one is not taken for a silent member and asked for again.
const keysPerPage = 20_000

func (c *Client) readInPages(ctx context.Context, reads []clientv3.Op) (found []mirror.Record, _ error) {
	reads = slices.Clone(reads)
	for i := range reads {
		clientv3.WithLimit(keysPerPage)(&reads[i])
	}
	first, err := c.commit(ctx, nil, reads...)
	if err != nil {
		return nil, err
	}
	for i, rest := range reads {
		page := first.Responses[i].GetResponseRange()
		for found = append(found, mirror.Records(page.Kvs)...); page.More; found = append(found, mirror.Records(page.Kvs)...) {
			rest.WithKeyBytes([]byte(found[len(found)-1].Key + "\x00"))
			clientv3.WithRev(first.Header.Revision)(&rest)
			next, err := c.commit(ctx, nil, rest)
			if err != nil {
				return nil, err
			}
			page = next.Responses[0].GetResponseRange()
		}
	}
	return found, nil
}

// readMore adds to some records those of any number of reads, which may be of later revisions.
func (c *Client) readMore(ctx context.Context, found []mirror.Record, reads []clientv3.Op) ([]mirror.Record, error) {
	for some := range batch.Split(reads, func(read clientv3.Op) int { return len(read.KeyBytes()) }) {
		more, err := c.read(ctx, some...)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

func recordsOf(response *clientv3.TxnResponse) (found []mirror.Record) {
	for _, r := range response.Responses {
		found = append(found, mirror.Records(r.GetResponseRange().Kvs)...)
	}
	return found
}

// A snapshot is some keys at one revision.
type snapshot map[string]mirror.Record

// guard passes while a key is as it was.
func (s snapshot) guard(key string) clientv3.Cmp {
	return clientv3.Compare(clientv3.ModRevision(key), "=", s[key].Modified)
}

func index(found []mirror.Record) snapshot {
	byKey := make(snapshot, len(found))
	for _, r := range found {
		byKey[r.Key] = r
	}
	return byKey
}

func folder(prefix string) clientv3.Op { return clientv3.OpGet(prefix, clientv3.WithPrefix()) }

// head reads a key's revisions without its value.
func head(key string) clientv3.Op { return clientv3.OpGet(key, clientv3.WithKeysOnly()) }

// recordAt gives the zero record for a key that is not among some.
func recordAt(found []mirror.Record, key string) mirror.Record {
	if at := slices.IndexFunc(found, func(r mirror.Record) bool { return r.Key == key }); at >= 0 {
		return found[at]
	}
	return mirror.Record{}
}

// allOf reads every record of some kinds.
func (c *Client) allOf(kinds ...records.Kind) []clientv3.Op {
	reads := make([]clientv3.Op, len(kinds))
	for i, kind := range kinds {
		reads[i] = folder(c.keys.Of(kind))
	}
	return reads
}

// oneOrAll reads the record of a set or worker, or those of all if the name is empty.
func (c *Client) oneOrAll(kind records.Kind, name string) clientv3.Op {
	if name == "" {
		return folder(c.keys.Of(kind))
	}
	return clientv3.OpGet(c.keys.Named(kind, name))
}

// allButRoutes reads what a planner needs. Routes are as large as the grants, and follow from them.
func (c *Client) allButRoutes() []clientv3.Op { return c.allBut(records.RoutePage) }

// allBut reads all but the folders of some kinds, which are given in the order of their keys.
func (c *Client) allBut(kinds ...records.Kind) (reads []clientv3.Op) {
	from := c.keys.Prefix()
	for _, kind := range kinds {
		reads, from = append(reads, clientv3.OpGet(from, clientv3.WithRange(c.keys.Of(kind)))), clientv3.GetPrefixRangeEnd(c.keys.Of(kind))
	}
	return append(reads, clientv3.OpGet(from, clientv3.WithRange(clientv3.GetPrefixRangeEnd(c.keys.Prefix()))))
}

// gets reads single keys.
func gets(keys ...string) []clientv3.Op {
	reads := make([]clientv3.Op, len(keys))
	for i, key := range keys {
		reads[i] = clientv3.OpGet(key)
	}
	return reads
}

// decodeEach gives what becomes of each record of one kind, using all processors.
func decodeEach[T any](c *Client, found []mirror.Record, kind records.Kind, decode func(records.Key, mirror.Record) T) []T {
	var ofKind []*mirror.Record
	for i, folder := 0, c.keys.Of(kind); i < len(found); i++ {
		if strings.HasPrefix(found[i].Key, folder) && c.keys.Parse(found[i].Key).Kind == kind {
			ofKind = append(ofKind, &found[i])
		}
	}
	return parallel.Map(ofKind, func(r *mirror.Record) T { return decode(c.keys.Parse(r.Key), *r) })
}

// tryEach is decodeEach for a function that may fail. It returns the first error.
func tryEach[T any](c *Client, found []mirror.Record, kind records.Kind, decode func(records.Key, mirror.Record) (T, error)) ([]T, error) {
	type outcome struct {
		value T
		err   error
	}
	outcomes := decodeEach(c, found, kind, func(key records.Key, r mirror.Record) (o outcome) {
		o.value, o.err = decode(key, r)
		return o
	})
	values := make([]T, len(outcomes))
	for i := range outcomes {
		if values[i] = outcomes[i].value; outcomes[i].err != nil {
			return nil, outcomes[i].err
		}
	}
	return values, nil
}

// eachOf reads the record of one kind for each of some names.
func (c *Client) eachOf(kind records.Kind, names []string) []clientv3.Op {
	reads := make([]clientv3.Op, len(names))
	for i, name := range names {
		reads[i] = clientv3.OpGet(c.keys.Named(kind, name))
	}
	return reads
}
