package scheduling

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
)

// A Loss is of the worker with a name, or else of all whose label has a value.
type Loss struct{ Worker, Label, Value string }

// ParseLoss reads a worker's name, or LABEL=VALUE.
func ParseLoss(typed string) (Loss, error) {
	label, value, labelled := strings.Cut(typed, "=")
	if labelled && label != "" {
		return Loss{Label: label, Value: value}, nil
	} else if model.ValidateName(typed) != nil {
		return Loss{}, fmt.Errorf("%.64q is neither a worker's name nor LABEL=VALUE", typed)
	}
	return Loss{Worker: typed}, nil
}

func (l Loss) String() string {
	if l.Worker != "" {
		return l.Worker
	}
	return l.Label + "=" + l.Value
}

func (l Loss) takes(w *worker) bool {
	value, has := w.Labels[l.Label]
	return l.Worker == w.Name || l.Worker == "" && has && value == l.Value
}

// ErrNoWorker means that a Loss is of nobody, which is likelier to be a slip than a question.
var ErrNoWorker = errors.New("no worker matches")

// lostIn lists, by name, the workers that some losses take.
func (p *Planner) lostIn(losses []Loss) ([]*worker, error) {
	lost := map[*worker]bool{}
	for _, loss := range losses {
		matched := false
		for _, w := range p.workers {
			if loss.takes(w) {
				lost[w], matched = true, true
			}
		}
		if !matched {
			return nil, fmt.Errorf("%w %.64q; %s", ErrNoWorker, loss, p.suggestFor(loss))
		}
	}
	return slices.SortedFunc(maps.Keys(lost), byName), nil
}

func (p *Planner) suggestFor(loss Loss) string {
	const examples = 5
	labels := map[Loss]bool{}
	for _, w := range p.workers {
		for label, value := range w.Labels {
			labels[Loss{Label: label, Value: value}] = true
		}
	}
	var all, ofLabel, ofValue []string
	for l := range labels {
		if all = append(all, l.String()); l.Label == loss.Label {
			ofLabel = append(ofLabel, l.String())
		} else if l.Value == loss.Worker && loss.Worker != "" {
			ofValue = append(ofValue, l.String())
		}
	}
	known, what := all, "labels include"
	if loss.Worker != "" {
		known, what = slices.Collect(maps.Keys(p.workers)), "workers include"
	} else if len(ofLabel) > 0 {
		known = ofLabel
	}
	slices.Sort(known)
	// Any two short values are a slip apart, so of a label that exists it says more to list them.
	switch nearest := suggest.Nearest(loss.String(), known); {
	case len(ofValue) > 0:
		return fmt.Sprintf("did you mean %q?", slices.Min(ofValue))
	case nearest != "" && (len(ofLabel) == 0 || len(ofLabel) > examples):
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(p.workers) == 0:
		return "there are no workers"
	case len(known) == 0:
		return "no worker has a label"
	default:
		return "the " + what + " " + strings.Join(known[:min(len(known), examples)], ", ")
	}
}

// loseForGood is a death after which no grace is waited out.
func (p *Planner) loseForGood(w *worker) {
	if !w.gone || p.absent[w] {
		p.Restrict(w.Name, model.Restriction{Draining: true})
		p.RemoveWorker(w.Name)
	}
}
