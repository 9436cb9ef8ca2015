package bench_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

const (
	jobEnds      = 3000
	betweenEnds  = 10 * time.Millisecond // of virtual time
	waitingEach  = 10                    // jobs for each leaf
	backlogFleet = 1000                  // workers, however many queues there are
	// A side that is slow stops short of its ends after this long, and says so.
	endsPatience = 20 * time.Second
)

// A holdup is a reason for jobs to wait. Each leaf has a user of its own.
type holdup struct {
	root, leaf model.Queue
	user       *model.User
	// line is set if limits hold the jobs. It names those of which the oldest must start when one ends.
	line func(*riggedJob) string
	// group gives a job its tasks.
	group func(*rand.Rand) model.Group
	gang  bool
}

func byQueue(j *riggedJob) string { return j.Queue }

func oneCPU(*rand.Rand) model.Group { return model.Group{Name: "g", Resources: cpuAndMemory(1, 1)} }

func fromMenu(random *rand.Rand) model.Group {
	return model.Group{Name: "g", Resources: menuSize(random)}
}

// anySize covers the menu's range, to a thousandth of a cpu and a MiB.
func anySize(random *rand.Rand) model.Group {
	return model.Group{Name: "g", Resources: model.Resources{
		"cpu": model.Unit + model.Amount(random.IntN(3000)), "memory": model.Amount(1024+random.IntN(7*1024)) << 20 * model.Unit,
	}}
}

func timedGang(random *rand.Rand) model.Group {
	g := fromMenu(random)
	g.Count, g.TimeLimit = new(2+random.IntN(15)), model.Duration(time.Duration(5+random.IntN(116))*time.Minute)
	return g
}

// BenchmarkJobEnd compares one job's end among 10,000 leaf queues and 100,000 waiting jobs with the same among 100 and 1,000.
func BenchmarkJobEnd(b *testing.B) {
	leafLimit := holdup{leaf: model.Queue{MaxRunningJobs: new(1)}, line: byQueue, group: oneCPU}
	impatient := model.Queue{Preemption: model.Preemption{BelowShare: new(model.Wait(time.Second))}}
	for _, row := range []struct {
		name   string
		fanOut int
		holdup
	}{
		{"tree/leaf-limit", 10, leafLimit},
		{"tree/root-limit", 10, holdup{root: model.Queue{MaxRunningJobs: new(100)}, line: func(*riggedJob) string { return "" }, group: oneCPU}},
		{"tree/user-limit", 10, holdup{
			user: &model.User{Name: model.AnyUser, MaxRunningJobs: new(1)}, line: func(j *riggedJob) string { return j.User }, group: oneCPU,
		}},
		{"tree/leaf-max", 10, holdup{leaf: model.Queue{Bounds: model.Bounds{Max: model.Resources{"cpu": model.Unit}}}, line: byQueue, group: oneCPU}},
		{"tree/full-menu", 10, holdup{group: fromMenu}},
		{"tree/full-any-size", 10, holdup{group: anySize}},
		{"tree/full-gangs", 10, holdup{group: timedGang, gang: true}},
		{"tree/full-preempting", 10, holdup{root: impatient, group: fromMenu}},
		{"flat/leaf-limit", 10_000, leafLimit},
		{"flat/full-menu", 10_000, holdup{group: fromMenu}},
	} {
		b.Run(row.name, func(b *testing.B) {
			small := newBacklog(b, row.holdup, leafQueues(100, row.fanOut)).measure(b, "small")
			large := newBacklog(b, row.holdup, leafQueues(10_000, row.fanOut)).measure(b, "large")
			b.ReportMetric(float64(large.end)/float64(small.end), "ratio")
			b.ReportMetric(float64(large.turnover)/float64(small.turnover), "turnover-ratio")
		})
	}
}

// A backlog keeps a number of jobs waiting.
type backlog struct {
	*rig
	holdup
	leaves  []string
	random  *rand.Rand
	running []*riggedJob
	lines   map[string][]*riggedJob
	begun   map[*riggedJob]bool
}

func newBacklog(tb testing.TB, h holdup, leaves []string) *backlog {
	l := &backlog{
		rig: newRig(tb, backlogFleet, cpuAndMemory(16, 24)), holdup: h, leaves: leaves, random: rand.New(rand.NewPCG(1, 5)),
		lines: map[string][]*riggedJob{}, begun: map[*riggedJob]bool{},
	}
	h.root.Name = model.RootQueue
	l.declare(h.root)
	for _, h.leaf.Name = range leaves {
		l.declare(h.leaf)
	}
	if h.user != nil {
		l.planner.PutUser(*h.user)
	}
	for range waitingEach {
		for _, leaf := range leaves {
			l.add(leaf)
		}
	}
	l.settle()
	l.topUp()
	return l
}

func (l *backlog) add(leaf string) {
	j := l.submit(model.Job{User: "of." + leaf, Name: fmt.Sprint("j", len(l.jobs)), Queue: leaf, Gang: l.gang, Groups: []model.Group{l.group(l.random)}})
	if l.line != nil {
		l.lines[l.line(j)] = append(l.lines[l.line(j)], j)
	}
}

// topUp submits a job to the queue of each that has started for the first time.
func (l *backlog) topUp() {
	for ; len(l.started) > 0; l.settle() {
		slices.SortFunc(l.started, func(x, y *riggedJob) int { return int(x.age - y.age) })
		for _, j := range l.started {
			if l.begun[j] {
				continue
			}
			if l.line != nil {
				line := l.lines[l.line(j)]
				require.Equal(l.tb, line[0].Name, j.Name, "the oldest goes first")
				l.lines[l.line(j)] = line[1:]
			}
			l.begun[j], l.running = true, append(l.running, j)
			l.add(j.Queue)
		}
		l.started = nil
	}
}

// takeRunning picks one at random, passing over those that have been preempted and wait again.
func (l *backlog) takeRunning() *riggedJob {
	for {
		at, last := l.random.IntN(len(l.running)), len(l.running)-1
		if j := l.running[at]; j.granted() == j.Tasks() {
			l.running[at], l.running = l.running[last], l.running[:last]
			return j
		}
	}
}

// endOne returns the time for a job's reports and the cycle that follows them. The clock moves just before, so that timers ring in it.
func (l *backlog) endOne() time.Duration {
	before := l.spent
	l.now = l.now.Add(betweenEnds)
	l.end(l.takeRunning())
	l.cycle()
	if l.line != nil {
		require.Len(l.tb, l.started, 1, "the place is taken at once")
	}
	return l.spent - before
}

// endCosts are means. The turnover adds to an end all else that the planner does: taking in the next job's reports, and new jobs.
type endCosts struct{ end, turnover time.Duration }

func (l *backlog) measure(b *testing.B, side string) endCosts {
	runtime.GC()
	l.spent, l.longest = 0, 0
	var ends, total time.Duration
	begun := len(l.begun)
	for began := time.Now(); ends < jobEnds && time.Since(began) < endsPatience; ends++ {
		total += l.endOne()
		l.settle()
		l.topUp()
	}
	costs := endCosts{total / ends, l.spent / ends}
	report(b, side, costs.end)
	fmt.Fprintf(b.Output(), "%-8s %10.3f ms; turnover %.3f ms; longest cycle %.1f ms; %d ends, %d starts, %d preempted; %d running; %.1f%% full\n",
		side, milliseconds(costs.end), milliseconds(costs.turnover), milliseconds(l.longest), int(ends), len(l.begun)-begun, l.preempted, len(l.running), 100*l.fill())
	l.requireSound()
	return costs
}

// requireSound compares the planner's counts with ours. Where only room holds jobs, and none is held for a gang, no job that waits may fit.
func (l *backlog) requireSound() {
	root := l.planner.Queues(l.now)[0]
	require.Equal(l.tb, len(l.running)+waitingEach*len(l.leaves), root.RunningJobs+root.WaitingJobs)
	if l.preempted == 0 {
		require.Equal(l.tb, len(l.running), root.RunningJobs)
	}
	if l.line != nil || l.gang {
		return
	}
	for worker := range l.used {
		if !l.hasRoom(worker, cpuAndMemory(1, 1)) { // the least that any needs
			continue
		}
		for _, j := range l.jobs {
			if !j.ended && len(j.pages) == 0 && l.hasRoom(worker, j.Groups[0].Resources) {
				l.tb.Fatalf("job %s waits, and would fit on %s", j.Name, worker)
			}
		}
	}
}
