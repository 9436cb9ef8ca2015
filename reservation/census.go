package reservation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// Census counts workers by what would keep each from holding one of a stage's tasks, even with nothing else on it.
func Census(stage *model.Stage, workers []model.Worker) model.Census {
	counts, size := map[model.Objection]int{}, stage.Resources.Size()
	for i := range workers {
		counts[(&worker{spec: &workers[i]}).objection(stage, size)]++
	}
	return model.CensusOf(counts)
}

func (w *worker) objection(stage *model.Stage, size model.Size) model.Objection {
	short := slices.IndexFunc(size, func(need model.Need) bool { return w.spec.Capacity[need.Name.Value()] < need.Amount })
	switch {
	case !slices.Contains(stage.PoolNames(), w.spec.PoolName()):
		return model.Objection{Rule: model.RulePool, Reason: "not in pool " + strings.Join(stage.PoolNames(), " or ")}
	case !w.spec.Accepts.Tasks():
		return model.Objection{Rule: model.RuleAccepts, Reason: "not accepting jobs"}
	case !w.spec.TakesTasks():
		return model.Objection{Rule: model.RuleState, Reason: "cordoned, draining or leaving"}
	case !stage.Selector.Matches(w.spec.Labels):
		return model.Objection{Rule: model.RuleSelector, Reason: "not matching the selector"}
	case w.splitsDevice(size):
		return model.Objection{Rule: model.RuleDevices, Reason: "handing out only whole devices"}
	case short >= 0:
		return model.Objection{Rule: model.RuleResources, Reason: fmt.Sprintf("with a capacity of less than %v %s", size[short].Amount, size[short].Name.Value())}
	case w.spec.Slots != nil && *w.spec.Slots == 0:
		return model.Objection{Rule: model.RuleSlots, Reason: "with no slots"}
	default:
		return model.Objection{}
	}
}
