package bench_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// stickySolver is franz-go's sticky balancer, with a topic for each set.
type stickySolver struct {
	shape
	tb         testing.TB
	members    []int
	generation int32
	plan       map[string]map[string][]int32 // by member, then by topic
}

func (s *stickySolver) start() time.Duration {
	s.members = s.founders()
	return s.solve()
}

func (s *stickySolver) apply(c change) time.Duration {
	s.members = c.applied(s.members)
	return s.solve()
}

// solve times what a group's leader does between its join and its sync. The public API takes members'
// metadata as bytes, so their decoding is timed. Encoding them, and the plan, is not.
func (s *stickySolver) solve() time.Duration {
	sticky, counts := kgo.StickyBalancer(), map[string]int32{}
	for set := range s.sets {
		counts[setName(set)] = int32(s.perSet())
	}
	topics, members := slices.Sorted(maps.Keys(counts)), make([]kmsg.JoinGroupResponseMember, len(s.members))
	for i, w := range s.members {
		name := workerName(w)
		members[i] = kmsg.JoinGroupResponseMember{MemberID: name, ProtocolMetadata: sticky.JoinGroupMetadata(topics, s.plan[name], s.generation)}
	}
	var (
		plan kgo.IntoSyncAssignment
		err  error
	)
	took := timedClean(func() {
		var group kgo.GroupMemberBalancer
		if group, _, err = sticky.MemberBalancer(members); err == nil {
			plan, err = group.(kgo.GroupMemberBalancerOrError).BalanceOrError(counts)
		}
	})
	require.NoError(s.tb, err)
	s.plan = plan.(*kgo.BalancePlan).AsMemberIDMap()
	s.generation++
	return took
}

func (s *stickySolver) seats() []seat {
	seats := make([]seat, 0, s.partitions)
	for _, w := range s.members {
		for topic, partitions := range s.plan[workerName(w)] {
			set, err := numberOf(topic)
			if err != nil {
				s.tb.Fatal(err)
			}
			for _, p := range partitions {
				seats = append(seats, seat{partition: set*s.perSet() + int(p), worker: w})
			}
		}
	}
	return seats
}
