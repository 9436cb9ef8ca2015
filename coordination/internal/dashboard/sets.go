package dashboard

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/coordinator/coordinator/coordination/internal/census"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// A setMap draws some of a set's partitions.
type setMap struct {
	*census.Set
	Cells []cell
	// PerCell is how many partitions a cell stands for.
	PerCell int
	Legend  []tally
	Moves   few[move]
}

// A cell has the worst health of its partitions, which Affected of them have.
type cell struct {
	Link     address
	Label    string
	Health   census.Health
	Affected int
}

type tally struct {
	Health census.Health
	Count  int
}

type move struct {
	Partition *census.Partition
	census.Move
}

// mapOf draws the partitions from one position in the set up to another.
func mapOf(s *census.Set, from, to, mostCells, mostMoves int) setMap {
	m := setMap{Set: s, PerCell: roundUp((to - from + mostCells - 1) / mostCells)}
	for first := from; first < to; first += m.PerCell {
		m.Cells = append(m.Cells, cellOf(s, first, min(first+m.PerCell, to)))
	}
	for health, n := range s.ByHealth {
		if n > 0 {
			m.Legend = append(m.Legend, tally{census.Health(health), n})
		}
	}
	for _, p := range s.Moving() {
		if m.Moves.admits(mostMoves) {
			for _, each := range p.Moves() {
				m.Moves.Items = append(m.Moves.Items, move{p, each})
			}
		}
	}
	return m
}

// roundUp gives the next of 1, 2, 5, 10, 20 and so on.
func roundUp(n int) int {
	for power := 1; ; power *= 10 {
		for _, round := range []int{power, 2 * power, 5 * power} {
			if round >= n {
				return round
			}
		}
	}
}

func cellOf(s *census.Set, from, to int) (c cell) {
	partitions := s.InOrder[from:to]
	if p := partitions[0]; len(partitions) == 1 {
		return cell{Link: link("partition", "set", s.Name, "name", p.Name), Label: p.Name, Health: p.Health}
	}
	c.Link = link("set", "name", s.Name, "from", strconv.Itoa(from), "to", strconv.Itoa(to))
	c.Label = partitions[0].Name + " to " + partitions[len(partitions)-1].Name
	if s.ByHealth[census.Ready] == len(s.InOrder) {
		c.Affected = len(partitions)
		return c
	}
	for _, p := range partitions {
		if p.Health > c.Health {
			c.Health, c.Affected = p.Health, 0
		}
		if p.Health == c.Health {
			c.Affected++
		}
	}
	return c
}

func worstOf(s *census.Set) (worst census.Health) {
	for health, n := range s.ByHealth {
		if n > 0 {
			worst = census.Health(health)
		}
	}
	return worst
}

// worstFirst sorts a list of its own.
func worstFirst(sets []*census.Set) []*census.Set {
	sets = slices.Clone(sets)
	slices.SortStableFunc(sets, func(x, y *census.Set) int { return cmp.Compare(worstOf(y), worstOf(x)) })
	return sets
}

func healthNames() (names []string) {
	for health := range census.Healths {
		names = append(names, health.String())
	}
	return names
}

type setList struct {
	At      address
	Healths []choice
	Sheet   sheet[*census.Set]
	Maps    []setMap
}

func setsPage(v *view, at address) (page, error) {
	const perPage, mostCells, mostMoves = 10, 128, 4
	matches, counts := at.matcher(), map[string]int{}
	sets := where(v.Sets.All(), func(s *census.Set) bool {
		if !matches(s.Name) {
			return false
		}
		worst := worstOf(s).String()
		counts[worst]++
		return cmp.Or(at.Get("health"), worst) == worst
	})
	list := setList{At: at, Healths: at.filters("health", healthNames(), counts), Sheet: paginate(at, "page", perPage, sets)}
	for _, s := range list.Sheet.Items {
		list.Maps = append(list.Maps, mapOf(s, 0, len(s.InOrder), mostCells, mostMoves))
	}
	return page{Title: "Partition sets", template: "sets", Section: "sets", data: list}, nil
}

type setDetail struct {
	setMap
	At      address
	Healths []choice
	// Narrowed is set if only a stretch of the partitions is shown.
	Narrowed []choice
	Rows     sheet[*census.Partition]
	Why      *answer[model.Explanation]
}

func setPage(v *view, at address) (page, error) {
	const mostCells, mostMoves = 1024, 24
	p, s := page{Title: at.Get("name"), template: "set", Section: "sets", About: model.KindSet.Named(at.Get("name"))}, v.Sets.Get(at.Get("name"))
	if s == nil {
		return p, missing("partition set", at.Get("name"))
	}
	from := at.number("from", 0, 0, len(s.InOrder))
	to := at.number("to", len(s.InOrder), from, len(s.InOrder))
	detail := setDetail{setMap: mapOf(s, from, to, mostCells, mostMoves), At: at}
	if to-from < len(s.InOrder) {
		detail.Narrowed = []choice{{Label: count(to-from, "partition") + " from number " + words.Number(from), Link: at.With("from", "", "to", "")}}
	}
	var byHealth [census.Healths]int
	matches, wanted := at.matcher(), slices.Index(healthNames(), at.Get("health"))
	detail.Rows = paginate(at, "page", rowsPerPage, where(s.InOrder[from:to], func(p *census.Partition) bool {
		if !matches(p.Name) {
			return false
		}
		byHealth[p.Health]++
		return wanted < 0 || int(p.Health) == wanted
	}))
	counts := map[string]int{}
	for health, name := range healthNames() {
		counts[name] = byHealth[health]
	}
	if detail.Healths = at.filters("health", healthNames(), counts); !s.Deleted && (s.Status == nil || s.Status.Reason != "" || !s.Status.Settled) {
		detail.Why = new(v.explainSet(s.Name))
	}
	p.data = detail
	return p, nil
}

func replicaIs(r *census.Replica) string {
	switch {
	case r.Parked:
		return "parked"
	case r.Error != "":
		return "failing"
	default:
		return string(r.State)
	}
}

type partitionDetail struct {
	*census.Partition
	Why answer[model.PartitionExplanation]
}

func partitionPage(v *view, at address) (page, error) {
	name := at.Get("set") + "/" + at.Get("name")
	p, s := page{Title: name, template: "partition", Section: "sets", About: model.KindPartition.Named(name)}, v.Sets.Get(at.Get("set"))
	if s == nil || s.Partition(at.Get("name")) == nil {
		return p, missing("partition", name)
	}
	p.data = partitionDetail{s.Partition(at.Get("name")), v.explainPartition(model.PartitionID{Set: s.Name, Partition: at.Get("name")})}
	return p, nil
}
