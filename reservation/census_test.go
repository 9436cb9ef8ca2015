package reservation_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

func TestCensusFitsJustTheWorkersThatABookWouldUse(t *testing.T) {
	now, n := time.Unix(1e9, 0), rand.New(rand.NewPCG(1, 1)).IntN
	stage := model.Stage{Resources: model.Resources{"gpu": 1500}, Selector: model.Selector{"disk": {"ssd"}}, Duration: model.Duration(time.Minute)}
	var fleet []model.Worker
	accepted := 0
	for range 300 {
		w := model.Worker{
			Name: "w", Pool: []string{"", "other"}[n(6)/5], Labels: map[string]string{"disk": []string{"ssd", "hdd"}[n(6)/5]}, Cordoned: n(6) == 0,
			Capacity: model.Resources{"gpu": model.Amount(1+n(3)) * model.Unit}, Slots: new(n(6)), Accepts: model.Accepts{Jobs: new(n(6) > 0)},
		}
		if n(6) == 0 {
			w.Devices = model.Devices{"gpu": {"a", "b", "c"}}
		}
		book := reservation.New()
		book.PutQueue(model.Queue{Name: "root.q", Reservable: &model.Reservable{Capacity: stage.Resources}}, 1)
		book.PutWorker(&w, w.Capacity)
		book.Put(&model.Request{Reservation: model.Reservation{Name: "r", User: "u", Queue: "root.q", Deadline: now.Add(time.Hour), Stages: []model.Stage{stage}}}, 2, 2)
		book.Advance(now)
		if fleet = append(fleet, w); book.Verdicts()[0].Accepted {
			accepted++
		}
		require.Equal(t, accepted, reservation.Census(&stage, fleet).Fit, "%+v", w)
	}
	census := reservation.Census(&stage, fleet)
	require.Equal(t, len(fleet), census.Workers)
	require.Len(t, census.TurnedAway, 7)
	require.Positive(t, accepted)
}
