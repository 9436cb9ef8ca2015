package replayview

import (
	_ "embed" // for the template
	"html/template"
	"io"

	"github.com/coordinator/coordinator/scheduling/replay"
)

//go:embed page.html
var pageText string

// About says what was replayed.
type About struct {
	Log       string
	Manifests []string
	Speed     float64
}

// Page writes one that needs no other file, and has no script, from a history and its report. Some job of the history must have run.
func Page(out io.Writer, about About, h *replay.History, report replay.Report) error {
	page, err := template.New("page").Funcs(template.FuncMap{"summary": Summary, "table": Table}).Parse(pageText)
	if err != nil {
		return err
	}
	use, waiting := overTime(h)
	return page.Execute(out, struct {
		About
		Report replay.Report
		Charts []chart
	}{about, report, []chart{use, waiting, waitsBySize(report), sharesOfUsers(report)}})
}
