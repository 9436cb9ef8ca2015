package epoch

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

var rollKeys = records.Under("")

func registration(w model.Worker, created int64) mirror.Record {
	return mirror.Record{Key: rollKeys.Named(records.Registration, w.Name), Value: records.Encode(&records.WorkerRecord{Worker: w}), Created: created, Modified: created}
}

func joined(created int64, names ...string) (changes []mirror.Record) {
	for _, name := range names {
		changes = append(changes, registration(model.Worker{Name: name}, created))
	}
	return changes
}

func gone(names ...string) []mirror.Record { return joined(0, names...) }

func granted(withdrawn model.Token, names ...string) (pages []mirror.Record) {
	for i, name := range names {
		grant := model.Grant{Terms: model.Terms{Set: "s", SetIncarnation: 1, Role: model.Primary, Token: 1}, Partition: fmt.Sprint(i), Withdrawn: withdrawn}
		page := model.Page{PageID: model.PageID{Worker: name}, Incarnation: 1, Token: 2, Grants: []model.Grant{grant}}
		pages = append(pages, mirror.Record{Key: rollKeys.Page(records.GrantPage, page.PageID), Value: records.EncodePage(page), Created: 2, Modified: 2})
	}
	return pages
}

func TestRollCallWaitsOnlyWhenMostWorkersAreLost(t *testing.T) {
	type changes = []mirror.Record
	four := joined(1, "a", "b", "c", "d")
	leaving := changes{registration(model.Worker{Name: "a", Leaving: true}, 1), registration(model.Worker{Name: "b", Leaving: true}, 1)}
	for name, c := range map[string]struct {
		found changes
		news  []changes
		wait  time.Duration
	}{
		"all are there":               {found: four},
		"one dies":                    {four, []changes{gone("a")}, 250 * time.Millisecond},
		"half die":                    {four, []changes{gone("a", "b")}, 500 * time.Millisecond},
		"the only one dies":           {joined(1, "a"), []changes{gone("a")}, 250 * time.Millisecond},
		"most die":                    {four, []changes{gone("a", "b", "c")}, 15750 * time.Millisecond},
		"all die":                     {four, []changes{gone("a", "b", "c", "d")}, 121 * time.Second},
		"all come back":               {four, []changes{gone("a", "b", "c", "d"), joined(9, "a", "b", "c", "d")}, time.Second},
		"others take their places":    {four, []changes{gone("a", "b", "c", "d"), joined(9, "e", "f", "g", "h")}, time.Second},
		"most left before they went":  {four, []changes{leaving, gone("a", "b", "c")}, 250 * time.Millisecond},
		"most who die came later":     {joined(1, "a"), []changes{joined(9, "b", "c"), gone("b", "c")}, 0},
		"they had gone by then":       {found: append(granted(0, "a", "b", "c"), joined(9, "a")...), wait: 15750 * time.Millisecond},
		"the last leader knew of all": {found: append(granted(2, "a", "b", "c"), joined(1, "d")...)},
	} {
		now := time.Now()
		roll := newRollCall(rollKeys, c.found, now)
		for _, news := range c.news {
			roll.note(news, now)
		}
		require.Equal(t, c.wait, roll.ends().Sub(now), name)
	}
}

func TestEachReturnRenewsTheWaitForTheRest(t *testing.T) {
	began := time.Now()
	roll := newRollCall(rollKeys, granted(0, "a", "b", "c"), began)
	roll.note(joined(9, "a"), began.Add(time.Minute))
	roll.note(joined(10, "b"), began.Add(70*time.Second))
	require.Equal(t, 85*time.Second, roll.ends().Sub(began))
}
