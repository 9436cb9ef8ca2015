package search

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// listed is how many things a proof names before it counts the rest.
const listed = 6

func list(items []string) string {
	switch n := len(items); {
	case n > listed+1:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:listed], ", "), n-listed)
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	default:
		return strings.Join(items, "")
	}
}

// names lists groups, and those that were merged into them.
func (in *instance) names(groups []int) string {
	var names []string
	for _, g := range groups {
		names = append(names, in.Groups[g].Name)
		for _, h := range in.groups[g].merged {
			names = append(names, in.Groups[h].Name)
		}
	}
	return list(names)
}

// tasks reads as "3 tasks of web and db".
func (in *instance) tasks(groups ...int) string {
	n := 0
	for _, g := range groups {
		n += in.groups[g].count
	}
	return words.Count(n, "task") + " of " + in.names(groups)
}

func (in *instance) roomFor(seats, g int) string {
	if seats == 0 {
		return "there is no room for " + in.tasks(g)
	}
	return fmt.Sprintf("there is room for only %d of the %s", seats, in.tasks(g))
}

func (in *instance) scopeName(scope Scope) string {
	switch scope {
	case WorkerScope:
		return string(model.WorkerScope)
	case SlotScope:
		return string(model.SlotScope)
	default:
		return in.Labels[scope].Name
	}
}

// values reads as "3 workers" or "3 values of zone".
func (in *instance) values(n int, scope Scope) string {
	if scope < 0 {
		return words.Count(n, in.scopeName(scope))
	}
	return words.Count(n, "value") + " of " + in.scopeName(scope)
}

// amount reads as "1500m cpu".
func (r resource) amount(units float64) string {
	thousandths := units * float64(r.unit)
	if thousandths >= math.MaxInt64 {
		return fmt.Sprintf("%.6g %s", thousandths/float64(model.Unit), r.name)
	}
	return fmt.Sprintf("%s %s", model.Amount(int64(units)*r.unit), r.name)
}

func (in *instance) lawName(l *law) string {
	switch scope := in.scopeName(l.scope); {
	case l.kind == strict:
		return "strict locality"
	case l.kind == spread:
		return "minDomains over " + scope
	case l.kind == huddle:
		return "together over " + scope
	case l.kind == crowd && len(l.groups) == 1:
		return fmt.Sprintf("at most %d per %s", l.n, scope)
	default:
		return "apart over " + scope
	}
}

// constraints names the kinds of thing that bind.
func (in *instance) constraints() string {
	var names []string
	for _, res := range in.resources {
		names = append(names, res.name)
	}
	if in.slotsBind {
		names = append(names, "slots")
	}
	for i := range in.laws {
		if name := in.lawName(&in.laws[i]); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return "the limits are " + list(names)
}
