package bench_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// leafQueues names the leaves of a tree in which no queue has more than so many children.
func leafQueues(count, fanOut int) []string {
	names := slices.Repeat([]string{model.RootQueue}, count)
	for stride := 1; stride < count; stride *= fanOut {
		for i := range names {
			names[i] += ".q" + strconv.Itoa(i/stride%fanOut)
		}
	}
	return names
}

// BenchmarkQueues gives us a job in each of 1,000 queues, and YuniKorn's core the same tasks and workers in two queues.
// It gets them as the number of jobs that suits it best.
// Where our queues ask for twice the cluster, the core's rate is still that for the tasks that all fit.
func BenchmarkQueues(b *testing.B) {
	const workers, queues, fitting, twice, peerJobs = 5000, 1000, 100, 286, 200
	base := newWorkload(workers, queues, 1, fitting)
	peer := medians(liveTrials, yuniKorn(base.mergedInto(peerJobs), peerJobs/2))
	for _, row := range []struct {
		name          string
		fanOut, count int
	}{
		{"tree/all-fit", 10, fitting},
		{"tree/twice-the-cluster", 10, twice},
		{"flat/all-fit", queues, fitting},
		{"flat/twice-the-cluster", queues, twice},
	} {
		b.Run(row.name, func(b *testing.B) {
			load := workload{Workers: base.Workers, Jobs: newWorkload(workers, queues, 1, row.count).Jobs}
			for j, leaf := range leafQueues(queues, row.fanOut) {
				load.Jobs[j].Queue = leaf
			}
			var placed int
			var evenness string
			took := medians(liveTrials, func(tb testing.TB) map[step]result {
				assignments, took := load.plan(tb)
				if placed = len(assignments); row.count == fitting {
					load.requirePlaced(tb, assignments)
				} else {
					load.requireValid(tb, assignments)
					load.requireFull(tb, assignments)
					evenness = load.requireEven(tb, assignments)
				}
				return map[step]result{cold: {took: took}}
			})(b, cold).took
			ours := showRate(b, "ours", took, placed, workers)
			if evenness != "" {
				fmt.Fprintln(b.Output(), evenness)
			}
			b.ReportMetric(ours/showRate(b, "yunikorn", peer(b, cold).took, base.tasks(), workers), "times-faster")
		})
	}
}

// mergedInto gives the same tasks to fewer jobs.
func (load workload) mergedInto(jobs int) workload {
	merged := workload{Workers: load.Workers}
	for some := range slices.Chunk(load.Jobs, len(load.Jobs)/jobs) {
		job := model.Job{User: some[0].User, Name: some[0].Name}
		for _, other := range some {
			for _, g := range other.Groups {
				g.Name = other.Name + g.Name
				job.Groups = append(job.Groups, g)
			}
		}
		merged.Jobs = append(merged.Jobs, job)
	}
	return merged
}

// A stake sums resources roughly, since a cluster's are beyond an Amount.
type stake map[string]float64

func (s stake) add(size model.Resources, times int) stake {
	for name, amount := range size {
		s[name] += float64(amount) * float64(times)
	}
	return s
}

func (s stake) dominantShare(cluster stake) (share float64) {
	for name, total := range cluster {
		share = max(share, s[name]/total)
	}
	return share
}

func isWithin(need, room model.Resources) bool {
	return need["cpu"] <= room["cpu"] && need["memory"] <= room["memory"]
}

// requireFull judges jobs of one group: no worker may have room for a task that waits.
func (load workload) requireFull(tb testing.TB, assignments []model.Assignment) {
	room, sizes, waiting := map[string]model.Resources{}, map[string]model.Resources{}, map[string]int{}
	for _, w := range load.Workers {
		room[w.Name] = maps.Clone(w.Capacity)
	}
	for _, j := range load.Jobs {
		sizes[j.Name], waiting[j.Name] = j.Groups[0].Resources, j.Tasks()
	}
	for _, a := range assignments {
		room[a.Worker].Add(sizes[a.Job], -1)
		waiting[a.Job]--
	}
	for job, size := range sizes {
		for worker, left := range room {
			if waiting[job] > 0 && isWithin(size, left) {
				tb.Fatalf("job %s waits, and would fit on %s", job, worker)
			}
		}
	}
}

// requireEven judges jobs of one group, each in a leaf of its own, and words how even their shares are. A leaf whose tasks wait
// may be behind a sibling by more than one task only if the sibling's can fit where its own cannot.
func (load workload) requireEven(tb testing.TB, assignments []model.Assignment) string {
	cluster, placed := stake{}, map[string]int{}
	for _, w := range load.Workers {
		cluster.add(w.Capacity, 1)
	}
	for _, a := range assignments {
		placed[a.Job]++
	}
	share := func(j *model.Job, tasks int) float64 {
		return stake{}.add(j.Groups[0].Resources, tasks).dominantShare(cluster)
	}
	all, shares := stake{}, map[string]float64{}
	for i := range load.Jobs {
		behind := &load.Jobs[i]
		if all.add(behind.Groups[0].Resources, placed[behind.Name]); placed[behind.Name] == behind.Tasks() {
			continue
		}
		shares[behind.Name] = share(behind, placed[behind.Name])
		for k := range load.Jobs {
			ahead := &load.Jobs[k]
			if model.ParentQueue(ahead.Queue) == model.ParentQueue(behind.Queue) && isWithin(behind.Groups[0].Resources, ahead.Groups[0].Resources) &&
				share(ahead, max(0, placed[ahead.Name]-1)) > shares[behind.Name]*(1+1e-9) {
				tb.Fatalf("%s has %d tasks of %v, while %s waits with %d of %v",
					ahead.Queue, placed[ahead.Name], ahead.Groups[0].Resources, behind.Queue, placed[behind.Name], behind.Groups[0].Resources)
			}
		}
	}
	sorted := slices.Sorted(maps.Values(shares))
	require.NotEmpty(tb, sorted)
	return fmt.Sprintf("%.1f%% full; the %d queues that still wait have dominant shares from %.4f%% to %.4f%%, median %.4f%%",
		100*all.dominantShare(cluster), len(sorted), 100*sorted[0], 100*sorted[len(sorted)-1], 100*sorted[len(sorted)/2])
}
