package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func listQueues(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	if err := checkQueue(ctx, c, cluster, name); err != nil {
		return err
	}
	return list(ctx, c, cluster, cluster.Queues(name), name, queueTable, queuePoolTable)
}

// checkQueue refuses a name of no queue, unless it is to be watched for.
func checkQueue(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	if name == "" || c.Bool("watch") {
		return nil
	}
	return cluster.FindQueue(ctx, name)
}

var queueTable = table[admin.Queue]{
	header: []string{"QUEUE", "WEIGHT", "MIN", "MAX", "FAIR SHARE", "USED", "JOBS RUNNING", "JOBS WAITING", "STATE"}, identity: 1, arrange: drawTree,
	row: func(q admin.Queue) []string {
		s, bounds, state := q.Status, q.In(model.DefaultPool), "open"
		if q.Closed {
			state = "closed"
		}
		return []string{
			q.Name, weight(q.Weight), bound(bounds.Min), bound(bounds.Max), someTotals(s.FairShare), someTotals(s.Used),
			outOf(s.RunningJobs, q.MaxRunningJobs), itoa(s.WaitingJobs), cmp.Or(q.Error, state),
		}
	},
}

func weight(w float64) string { return strconv.FormatFloat(w, 'f', -1, 64) }

var queuePoolTable = table[admin.Queue]{
	header: []string{"QUEUE", "POOL", "MIN", "MAX", "FAIR SHARE", "USED"}, identity: 2,
	several: func(q admin.Queue) (rows [][]string) {
		shares := sharesOf(q)
		for _, pool := range model.PoolsOf(shares)[1:] {
			bounds, share := q.In(pool), shares[pool]
			rows = append(rows, []string{q.Name, pool, bound(bounds.Min), bound(bounds.Max), someTotals(share.FairShare), someTotals(share.Used)})
		}
		return rows
	},
}

// sharesOf has the default pool, and each that a queue has bounds in or asks for.
func sharesOf(q admin.Queue) map[string]model.Share {
	shares := map[string]model.Share{}
	for pool := range q.Pools {
		shares[pool] = model.Share{}
	}
	maps.Copy(shares, q.Status.Pools)
	shares[model.DefaultPool] = q.Status.Share
	return shares
}

// drawTree puts branches before the names that begin some rows, where each parent is just before its subtree.
func drawTree(rows [][]string) {
	lastChild := map[string]string{}
	for _, row := range rows {
		lastChild[model.ParentQueue(row[0])] = row[0]
	}
	indent := map[string]string{}
	for _, row := range rows[1:] {
		name, branch, trunk := row[0], "├─ ", "│  "
		parent := model.ParentQueue(name)
		if lastChild[parent] == name {
			branch, trunk = "└─ ", "   "
		}
		row[0], indent[name] = indent[parent]+branch+name, indent[parent]+trunk
	}
}

var userTable = table[admin.User]{
	header: []string{"USER", "JOBS RUNNING", "JOBS WAITING", "USED", "MAX"}, identity: 1,
	row: func(u admin.User) []string {
		caps := map[string]model.Resources{model.DefaultPool: u.Max}
		for pool := range u.Pools {
			caps[pool] = u.In(pool)
		}
		most := cmp.Or(u.Error, byPool(caps, bound))
		switch s := u.Status; {
		case s != nil:
			return []string{u.Name, outOf(s.RunningJobs, u.MaxRunningJobs), itoa(s.WaitingJobs), byPool(s.Used, someTotals), most}
		case u.MaxRunningJobs != nil:
			return []string{u.Name, fmt.Sprint("-/", *u.MaxRunningJobs), "", "", most}
		default:
			return []string{u.Name, "", "", "", most}
		}
	},
}

// plannedQueues is nothing for a cluster that has only the queues that always exist.
func plannedQueues(all []model.QueueStatus) (tree, pools [][]string) {
	if !slices.ContainsFunc(all, func(s model.QueueStatus) bool { return s.Name != model.RootQueue && s.Name != model.DefaultQueue }) {
		return nil, nil
	}
	return plannedQueueTable.section(all), plannedQueuePoolTable.section(all)
}

var plannedQueueTable = table[model.QueueStatus]{
	header: []string{"QUEUE", "FAIR SHARE", "USED", "JOBS RUNNING", "JOBS WAITING"}, arrange: drawTree,
	row: func(s model.QueueStatus) []string {
		return []string{s.Name, someTotals(s.FairShare), someTotals(s.Used), itoa(s.RunningJobs), itoa(s.WaitingJobs)}
	},
}

var plannedQueuePoolTable = table[model.QueueStatus]{
	header: []string{"QUEUE", "POOL", "FAIR SHARE", "USED"},
	several: func(s model.QueueStatus) (rows [][]string) {
		for _, pool := range model.PoolsOf(s.Pools)[1:] {
			rows = append(rows, []string{s.Name, pool, someTotals(s.Pools[pool].FairShare), someTotals(s.Pools[pool].Used)})
		}
		return rows
	},
}
