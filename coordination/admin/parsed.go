package admin

import (
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// A parsedSet is a set's spec at one revision. It never changes.
type parsedSet struct {
	model.PartitionSet
	modified int64
	listed   map[string]int // positions in the list, by name
}

func (c *Client) setHead(name string) clientv3.Op { return head(c.keys.Named(records.SetSpec, name)) }

// setIn returns the spec whose setHead is in a snapshot. It reads the value only if that has changed since last time.
func (c *Client) setIn(ctx context.Context, found snapshot, name string) (*parsedSet, error) {
	key := c.keys.Named(records.SetSpec, name)
	if !found[key].Exists() {
		c.specs.Delete(name)
		return nil, notFound("partition set", name)
	}
	cached, _ := c.specs.Load(name)
	if set, ok := cached.(*parsedSet); ok && set.modified == found[key].Modified {
		return set, nil
	}
	stored, err := c.read(ctx, clientv3.OpGet(key))
	if err != nil {
		return nil, err
	} else if len(stored) == 0 || stored[0].Modified != found[key].Modified {
		return nil, errOutdated
	}
	record, err := records.DecodeSet(c.keys.Parse(key), stored[0].Value)
	if err != nil {
		return nil, fmt.Errorf("the stored spec of set %q cannot be used: %w", name, err)
	}
	set := &parsedSet{record.PartitionSet, stored[0].Modified, make(map[string]int, len(record.Partitions.Named))}
	for i, p := range set.Partitions.Named {
		set.listed[p.Name] = i
	}
	c.specs.Store(name, set)
	return set, nil
}

// A subject is a partition that a command is about, with its set.
type subject struct {
	set *parsedSet
	model.Partition
	// missing is an error if the set has no such partition.
	missing error
}

// updatePartition is update, with a partition and its set looked up and guarded too.
func updatePartition[T any](
	ctx context.Context, c *Client, id model.PartitionID, reads []clientv3.Op, decide func(subject, snapshot) (T, []clientv3.Op, error),
) (T, error) {
	added := c.keys.Partition(records.PartitionSpec, id)
	return update(ctx, c, append(reads, c.setHead(id.Set), clientv3.OpGet(added)), func(found snapshot) (none T, _ []clientv3.Op, _ error) {
		set, err := c.setIn(ctx, found, id.Set)
		if err != nil {
			return none, nil, err
		}
		s := subject{set: set}
		if found[added].Exists() {
			s.Partition, _ = records.DecodePartition(c.keys.Parse(added), found[added].Value) // it exists, even if it is damaged
		} else if at, listed := set.listed[id.Partition]; listed {
			s.Partition = set.Partitions.Named[at]
		} else if _, numbered := set.Partitions.Number(id.Partition); !numbered {
			s.missing = notFound("partition", id.Partition)
		}
		return decide(s, found)
	})
}
