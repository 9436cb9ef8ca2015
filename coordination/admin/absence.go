package admin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

var kindsOfObjects = map[model.ObjectKind]manifest.Kind{
	model.KindWorker: manifest.Worker, model.KindSet: manifest.PartitionSet, model.KindJob: manifest.Job,
	model.KindQueue: manifest.Queue, model.KindPool: manifest.Pool, model.KindReservation: manifest.Reservation,
}

// WhyNotFound is for an object that has met ErrNotFound. It gives the last event that befell it, or else a name that was probably meant.
// It is empty if it finds neither, or cannot read them.
func (c *Client) WhyNotFound(ctx context.Context, object model.Ref) string {
	events, _ := c.Events(ctx, EventFilter{Object: object})
	for _, e := range slices.Backward(events) {
		if e.Kind == object.Kind && (e.Summary || e.Subject() == object.Name) {
			return fmt.Sprintf("the history last has it at %s: %s", e.Time.UTC().Format(time.RFC3339), e.Message)
		}
	}
	if kind, named := kindsOfObjects[object.Kind]; named {
		names, _ := c.Names(ctx, kind)
		if nearest := suggest.Nearest(object.Name, names); nearest != "" && nearest != object.Name {
			return fmt.Sprintf("did you mean %q?", nearest)
		}
	}
	return ""
}
