package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A Selector picks live workers by their labels. The zero value picks none.
type Selector struct{ labels labels.Selector }

// ParseSelector reads Kubernetes' syntax, such as "zone=a,rack in (r1,r2),!spot".
// It refuses an empty text, which is more often an unset variable than a wish for every worker.
func ParseSelector(text string) (Selector, error) {
	parsed, err := labels.Parse(text)
	if err != nil {
		return Selector{}, fmt.Errorf("%.64q is not a selector such as zone=a,rack!=r1: %w", text, err)
	} else if parsed.Empty() {
		return Selector{}, errors.New("a selector must name a label, as in zone=a")
	}
	return Selector{parsed}, nil
}

// Matches is for List.Where. A worker that has gone has no labels to go by, and so never matches.
func (s Selector) Matches(w Worker) bool {
	return !w.Gone && s.labels != nil && s.labels.Matches(labels.Set(w.Labels))
}

func (s Selector) String() string { return fmt.Sprint(s.labels) }

// Assignments narrows a list to those on the workers that match.
func (s Selector) Assignments(list List[model.Assignment]) List[model.Assignment] {
	all := list.build
	list.build = func(found []mirror.Record) ([]model.Assignment, error) {
		picked := map[string]bool{}
		for _, w := range list.client.fleetIn(found) {
			picked[w.Name] = s.Matches(Worker{Worker: w})
		}
		items, err := all(found)
		return slices.DeleteFunc(items, func(a model.Assignment) bool { return !picked[a.Worker] }), err
	}
	return list
}

const restrictionsAtOnce = 32

// EachWorker does Cordon, Drain or the like to the workers that match now, and returns how they stand, by name.
// It is ErrNotFound if none does. With another error it returns those that it has done, and can be called again.
func (c *Client) EachWorker(ctx context.Context, s Selector, do func(ctx context.Context, worker string) (Restricted, error)) ([]Restricted, error) {
	found, err := c.read(ctx, folder(c.keys.Of(records.Registration)))
	if err != nil {
		return nil, err
	}
	workers := slices.DeleteFunc(c.fleetIn(found), func(w model.Worker) bool { return !s.Matches(Worker{Worker: w}) })
	if len(workers) == 0 {
		return nil, absenceError{fmt.Errorf("no live worker matches %v", s)}
	}
	// They are marked close together, so that little moves from one to another that is about to drain.
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(restrictionsAtOnce)
	all := make([]Restricted, len(workers))
	for i, w := range workers {
		group.Go(func() (err error) {
			if all[i], err = do(ctx, w.Name); errors.Is(err, ErrNotFound) {
				return nil // it has left meanwhile
			}
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(all, func(r Restricted) bool { return r.Outcome == "" }), err
}
