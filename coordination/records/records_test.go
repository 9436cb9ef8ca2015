package records_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func TestParseKey(t *testing.T) {
	keys := records.Under("/c")
	for key, want := range map[string]records.Key{
		"/c/specs/sets/orders":                 {Kind: records.SetSpec, Name: "orders"},
		"/c/workers/w-1":                       {Kind: records.Registration, Name: "w-1"},
		"/c/results/grants/w/12":               {Kind: records.GrantPage, Name: "w", Page: 12},
		"/c/reports/w/0":                       {Kind: records.ReportPage, Name: "w"},
		"/c/results/epoch":                     {Kind: records.Epoch},
		"/c/results/epochs":                    {},
		"/c/results/grants/w/012":              {},
		"/c/results/grants/w/-1":               {},
		"/c/reports/w/99999999999":             {},
		"/c/reports/w":                         {},
		"/c/workers/":                          {},
		"/c/workers/a/b":                       {},
		"/c/specs/partitions/s/a/b c":          {Kind: records.PartitionSpec, Name: "s", Partition: "a/b c"},
		"/c/specs/pins/s/7":                    {Kind: records.Pin, Name: "s", Partition: "7"},
		"/c/specs/promotions/s/7":              {Kind: records.Promotion, Name: "s", Partition: "7"},
		"/c/specs/workers/w":                   {Kind: records.Restriction, Name: "w"},
		"/c/specs/evictions/w":                 {Kind: records.Eviction, Name: "w"},
		"/c/specs/pause":                       {Kind: records.Pause},
		"/c/specs/fence":                       {Kind: records.Fence},
		"/c/results/routes/s/3":                {Kind: records.RoutePage, Name: "s", Page: 3},
		"/c/specs/reservations/ana/r":          {Kind: records.ReservationSpec, User: "ana", Name: "r"},
		"/c/results/status/reservations/ana/r": {Kind: records.ReservationStatus, User: "ana", Name: "r"},
		"/c/specs/reservations/r":              {},
		"/c/specs/pins/s":                      {},
		"/c/specs/partitions/s/a\n":            {},
		"/c2/workers/w":                        {},
	} {
		require.Equal(t, want, keys.Parse(key), key)
	}
}

var (
	pageKey = records.Key{Name: "w1"}
	terms   = model.Terms{Set: "orders", SetIncarnation: 4, Role: model.Primary, Token: 100}
)

const grantsJSON = `{"format":1,"incarnation":7,"token":200,"grants":[` +
	`{"set":"orders","setIncarnation":4,"replica":0,"role":"primary","token":100,"partitions":["0","3"]},` +
	`{"set":"orders","setIncarnation":4,"replica":0,"role":"primary","token":100,"withdrawn":200,"movingTo":"w2","partitions":["5"]}]}`

func TestPageFormat(t *testing.T) {
	page := model.Page{PageID: pageKey.PageID(), Incarnation: 7, Token: 200, Grants: []model.Grant{
		{Terms: terms, Partition: "0"}, {Terms: terms, Partition: "3"}, {Terms: terms, Partition: "5", Withdrawn: 200, MovingTo: "w2"},
	}}
	require.JSONEq(t, grantsJSON, string(records.EncodePage(page)))
	decoded, err := records.DecodePage(pageKey, []byte(grantsJSON))
	require.NoError(t, err)
	require.Equal(t, page, decoded)
}

func TestReportFormat(t *testing.T) {
	const stored = `{"format":1,"incarnation":7,"seen":200,"holdings":[` +
		`{"set":"orders","setIncarnation":4,"replica":0,"role":"primary","token":100,"state":"ready","followsRoles":true,"partitions":["0"]}]}`
	report := model.Report{PageID: pageKey.PageID(), Incarnation: 7, Seen: 200, Holdings: []model.Holding{
		{Terms: terms, Partition: "0", State: model.Ready, FollowsRoles: true},
	}}
	require.JSONEq(t, stored, string(records.EncodeReport(report)))
	decoded, err := records.DecodeReport(pageKey, []byte(stored))
	require.NoError(t, err)
	require.Equal(t, report, decoded)
}

func TestBadPagesAreRefused(t *testing.T) {
	for _, test := range []struct{ good, bad, want string }{
		{`"format":1`, `"format":2`, "newer format"},
		{`"format":1,`, ``, `no "format"`},
		{`"incarnation":7,`, ``, "incarnation is missing"},
		{`"primary"`, `"boss"`, "must be primary or standby"},
		{`"replica":0`, `"replica":-1`, "out of range"},
		{`"token":100`, `"token":9223372036854775807`, "out of range"},
		{`["0","3"]`, `3`, "not a valid record"},
	} {
		_, err := records.DecodePage(pageKey, []byte(strings.Replace(grantsJSON, test.good, test.bad, 1)))
		require.ErrorContains(t, err, test.want)
	}
}

func TestBadDirectivesAreRefused(t *testing.T) {
	_, err := records.DecodePartition(records.Key{Partition: "a"}, []byte(`{"format":1,"name":"b"}`))
	require.ErrorContains(t, err, `the key says "a"`)
	_, err = records.DecodePartition(records.Key{Partition: "a"}, []byte(`{"format":1,"name":"a","load":-1}`))
	require.ErrorContains(t, err, "load")
	require.ErrorContains(t, records.Decode([]byte(`{"format":1}`), &records.PinRecord{}), "must not be empty")
	require.ErrorContains(t, records.Decode([]byte(`{"format":1,"ttl":"-1s"}`), &records.EvictionRecord{}), "ttl")
}
