package dashboard

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

// A queueTree sets some queues' use of one resource of one pool against their shares.
type queueTree struct {
	answer[[]admin.Queue]
	Pool, Resource   string
	Pools, Resources []choice
	Rows             []queueRow
	Sheet            sheet[*admin.Queue]
}

type queueRow struct {
	*admin.Queue
	// Depth counts from the top of the tree that is shown.
	Depth               int
	Used, Share, Demand model.Total
	// The bars of one tree are to one scale.
	UsedBar, ShareMark, DemandBar extent
	// Standing is "over", "under" or empty.
	Standing string
}

func shareIn(q *admin.Queue, pool string) model.Share {
	if pool == model.DefaultPool {
		return q.Status.Share
	}
	return q.Status.Pools[pool]
}

func leaf(queue string) string { return queue[strings.LastIndex(queue, ".")+1:] }

func depthOf(queue string) int { return strings.Count(queue, ".") }

// treeOf shows a queue, and as many levels beneath it as fit in some number of rows. The first level always does, in pages.
func (v *view) treeOf(at address, top string, mostRows int) queueTree {
	tree := queueTree{answer: v.allQueues()}
	if tree.Value == nil {
		return tree
	}
	var queues []*admin.Queue
	atDepth := map[int]int{}
	for i := range *tree.Value {
		if q := &(*tree.Value)[i]; admin.InQueue(q.Name, top) {
			queues = append(queues, q)
			atDepth[depthOf(q.Name)]++
		}
	}
	if len(queues) == 0 {
		return tree
	}
	deepest := depthOf(top) + 1
	for rows := 1 + atDepth[deepest]; atDepth[deepest+1] > 0 && rows+atDepth[deepest+1] <= mostRows; rows += atDepth[deepest] {
		deepest++
	}
	tree.choose(at, queues[0], v.capacities())
	tree.Sheet = paginate(at, "queues", mostRows, where(queues, func(q *admin.Queue) bool { return depthOf(q.Name) <= deepest }))
	tree.draw(top)
	return tree
}

// capacities are by pool, and then by resource.
func (v *view) capacities() map[string]map[string]float64 {
	pools := map[string]map[string]float64{}
	for _, w := range v.Workers.All() {
		if pools[w.PoolName()] == nil {
			pools[w.PoolName()] = map[string]float64{}
		}
		for name, amount := range w.Capacity {
			pools[w.PoolName()][name] += float64(amount) / float64(model.Unit)
		}
	}
	return pools
}

// choose takes the pool and the resource that are asked for, or else those for which the demand is greatest.
func (t *queueTree) choose(at address, top *admin.Queue, capacities map[string]map[string]float64) {
	pools, greatest := append([]string{model.DefaultPool}, slices.Sorted(maps.Keys(top.Status.Pools))...), -1.0
	t.Pool = model.DefaultPool
	for _, pool := range where(pools, func(pool string) bool { return cmp.Or(at.Get("pool"), pool) == pool }) {
		demand := shareIn(top, pool).Demand
		for _, resource := range slices.Sorted(maps.Keys(demand)) {
			if wanted := demand[resource].Float() / cmp.Or(capacities[pool][resource], 1); wanted > greatest && cmp.Or(at.Get("resource"), resource) == resource {
				t.Pool, t.Resource, greatest = pool, resource, wanted
			}
		}
	}
	t.Pools = at.With("resource", "").choices("pool", t.Pool, pools)
	t.Resources = at.With("pool", t.Pool).choices("resource", t.Resource, slices.Sorted(maps.Keys(shareIn(top, t.Pool).Demand)))
}

func (t *queueTree) draw(top string) {
	const deepestDrawn, longestDemand, slack = 6, 1.25, 0.05
	var held, asked float64
	for _, q := range t.Sheet.Items {
		s := shareIn(q, t.Pool)
		row := queueRow{
			Queue: q, Depth: min(deepestDrawn, depthOf(q.Name)-depthOf(top)),
			Used: s.Used[t.Resource], Share: s.FairShare[t.Resource], Demand: s.Demand[t.Resource],
		}
		held, asked = max(held, row.Used.Float(), row.Share.Float()), max(asked, row.Demand.Float())
		if row.Used.Float() > row.Share.Float()*(1+slack) {
			row.Standing = "over"
		} else if row.Used.Float() < row.Share.Float()*(1-slack) {
			row.Standing = "under"
		}
		t.Rows = append(t.Rows, row)
	}
	whole := cmp.Or(min(max(held, asked), held*longestDemand), asked)
	for i := range t.Rows {
		row := &t.Rows[i]
		row.UsedBar, row.ShareMark, row.DemandBar = ratio(row.Used.Float(), whole), ratio(row.Share.Float(), whole), ratio(row.Demand.Float(), whole)
	}
}

const mostQueueRows = 100

func queuesPage(v *view, at address) (page, error) {
	return page{Title: "Queues", template: "queues", Section: "queues", data: v.treeOf(at, model.RootQueue, mostQueueRows)}, nil
}

type queueDetail struct {
	model.Queue
	Ancestors []string
	Tree      queueTree
	Jobs      jobList
	Timelines []timeline
}

func queuePage(v *view, at address) (page, error) {
	name := at.Get("name")
	p := page{Title: name, template: "queue", Section: "queues", About: model.KindQueue.Named(name)}
	calendar, err := v.bookings()
	if err != nil {
		return p, err
	} else if !calendar.Queues.Has(name) {
		return p, missing("queue", name)
	}
	detail := queueDetail{
		Queue: calendar.Queues.Resolved(name), Tree: v.treeOf(at, name, mostQueueRows),
		Jobs: listJobs(at, where(v.Jobs.All(), func(j *admin.Job) bool { return admin.InQueue(j.RunsIn(), name) })),
	}
	for parent := name; parent != model.RootQueue; {
		parent = model.ParentQueue(parent)
		detail.Ancestors = slices.Insert(detail.Ancestors, 0, parent)
	}
	if detail.Reservable != nil {
		detail.Timelines = []timeline{draw(at, &v.timelines(at, calendar, name)[0], mostLanes, nil)}
	}
	p.data = detail
	return p, nil
}
