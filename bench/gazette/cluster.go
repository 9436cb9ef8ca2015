package main

import (
	"cmp"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.gazette.dev/core/allocator"
	"go.gazette.dev/core/keyspace"
)

type cluster struct{ items, replicas, members, zones, leaver int }

type entry struct{ key, value string }

// nameOf makes keys sort in the order of their numbers.
func nameOf(n int) string { return fmt.Sprintf("%06d", n) }

func newKeySpace() *keyspace.KeySpace { return allocator.NewAllocatorKeySpace("/gazette", decoder{}) }

// observe takes member 0's view. Replicas count as caught up at once, which is Gazette's best case.
func (c cluster) observe(ks *keyspace.KeySpace) *allocator.State {
	return allocator.NewObservedState(ks, c.member(ks, 0).key, func(allocator.Item, keyspace.KeyValue, keyspace.KeyValues) bool { return true })
}

// member has room for twice its share.
func (c cluster) member(ks *keyspace.KeySpace, m int) entry {
	return entry{allocator.MemberKey(ks, strconv.Itoa(m%c.zones), nameOf(m)), strconv.Itoa(2 * c.items * c.replicas / c.members)}
}

func (c cluster) allItems(ks *keyspace.KeySpace) []entry {
	items := make([]entry, c.items)
	for i := range items {
		items[i] = entry{allocator.ItemKey(ks, nameOf(i)), strconv.Itoa(c.replicas)}
	}
	return items
}

// A number is the whole value of a member or an item, so that decoding costs Gazette next to nothing.
type number int

func (n number) ItemLimit() int          { return int(n) }
func (n number) IsExiting() bool         { return false }
func (n number) DesiredReplication() int { return int(n) }

func decodeNumber(raw *mvccpb.KeyValue) (number, error) {
	n, err := strconv.Atoi(string(raw.Value))
	return number(n), err
}

type decoder struct{}

func (decoder) DecodeItem(_ string, raw *mvccpb.KeyValue) (allocator.ItemValue, error) {
	return decodeNumber(raw)
}

func (decoder) DecodeMember(_, _ string, raw *mvccpb.KeyValue) (allocator.MemberValue, error) {
	return decodeNumber(raw)
}

func (decoder) DecodeAssignment(_, _, _ string, _ int, _ *mvccpb.KeyValue) (allocator.AssignmentValue, error) {
	return struct{}{}, nil
}

func seatsOf(assignments []allocator.Assignment) ([][3]int, error) {
	seats := make([][3]int, len(assignments))
	for i, a := range assignments {
		item, itemErr := strconv.Atoi(a.ItemID)
		member, memberErr := strconv.Atoi(a.MemberSuffix)
		if err := cmp.Or(itemErr, memberErr); err != nil {
			return nil, err
		}
		seats[i] = [3]int{item, member, a.Slot}
	}
	return seats, nil
}

// startClock collects garbage first, so that no step pays for the one before it.
func startClock() time.Time {
	runtime.GC()
	return time.Now()
}
