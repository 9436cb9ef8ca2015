package records_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// fullPage has grants under a number of tokens, in no order, and the report that answers it.
func fullPage(tokens int) (model.Page, model.Report) {
	random := rand.New(rand.NewPCG(1, 2))
	page := model.Page{PageID: pageKey.PageID(), Incarnation: 7, Token: 200}
	report := model.Report{PageID: page.PageID, Incarnation: 7, Seen: 200}
	for i := range 250 {
		g := model.Grant{Terms: terms, Partition: strconv.Itoa(i * 400)}
		g.Token = model.Token(1_800_000_000_000_000 + random.IntN(tokens))
		page.Grants = append(page.Grants, g)
		report.Holdings = append(report.Holdings, model.Holding{Terms: g.Terms, Partition: g.Partition, State: model.Ready})
	}
	return page, report
}

func TestPagesAndReportsComeBackWholeAndInOneOrder(t *testing.T) {
	for _, tokens := range []int{1, 3, 9, 100} {
		page, report := fullPage(tokens)
		for i, name := range []string{`a "b" \ <c>`, "é\u2028😀", `","`} {
			page.Grants[i].Partition, report.Holdings[i].Partition = name, name
		}
		for i := range page.Grants {
			page.Grants[i].Params = model.NewParams(map[string]string{"schema": "v2"})
			report.Holdings[i].Load = float64(i) / 7
		}
		value := records.EncodePage(page)
		require.LessOrEqual(t, strings.Count(string(value), `"partitions"`), tokens)
		gotPage, err := records.DecodePage(pageKey, value)
		require.NoError(t, err)
		require.ElementsMatch(t, page.Grants, gotPage.Grants)
		gotReport, err := records.DecodeReport(pageKey, records.EncodeReport(report))
		require.NoError(t, err)
		require.ElementsMatch(t, report.Holdings, gotReport.Holdings)
		require.True(t, slices.EqualFunc(gotPage.Grants, gotReport.Holdings, func(g model.Grant, h model.Holding) bool { return g.ID() == h.ID() }))
	}
}

func TestLoadsInReports(t *testing.T) {
	decode := func(loads string) (model.Report, error) {
		return records.DecodeReport(pageKey, []byte(`{"format":1,"incarnation":7,"seen":200,"holdings":[`+
			`{"set":"orders","role":"primary","token":100,"state":"ready","partitions":["0","1"],`+loads+`}]}`))
	}
	for loads, want := range map[string][]float64{`"load":2`: {2, 2}, `"loads":[0,3]`: {0, 3}} {
		report, err := decode(loads)
		require.NoError(t, err)
		require.Equal(t, want, []float64{report.Holdings[0].Load, report.Holdings[1].Load})
	}
	for loads, want := range map[string]string{`"load":-1`: "a load must be", `"loads":[-1,1]`: "a load must be", `"loads":[1]`: "1 loads for 2"} {
		_, err := decode(loads)
		require.ErrorContains(t, err, want)
	}
}

func BenchmarkPage(b *testing.B) {
	for _, tokens := range []int{3, 100} {
		page, report := fullPage(tokens)
		pageValue, reportValue := records.EncodePage(page), records.EncodeReport(report)
		run := func(name string, work func()) {
			b.Run(name+"/tokens="+strconv.Itoa(tokens), func(b *testing.B) {
				for b.ReportAllocs(); b.Loop(); {
					work()
				}
			})
		}
		run("EncodePage", func() { records.EncodePage(page) })
		run("DecodePage", func() { _, _ = records.DecodePage(pageKey, pageValue) })
		run("EncodeReport", func() { records.EncodeReport(report) })
		run("DecodeReport", func() { _, _ = records.DecodeReport(pageKey, reportValue) })
	}
}
