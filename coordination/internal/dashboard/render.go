package dashboard

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/version"
	"github.com/coordinator/coordinator/model"
)

//go:embed templates static
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(formats).ParseFS(files, "templates/*.html"))
})

// A page is what a builder has found, and the template that shows it.
type page struct {
	Title    string
	template string
	// Section is the path of the tab that it is under.
	Section string
	data    any
	// About is the object, if any, whose decisions follow the page.
	About model.Ref
}

type section struct{ Key, Path, Label string }

var tabs = []section{
	{"1", "./", "Overview"},
	{"2", "workers", "Workers"},
	{"3", "sets", "Sets"},
	{"4", "jobs", "Jobs"},
	{"5", "queues", "Queues"},
	{"6", "reservations", "Reservations"},
	{"7", "decisions", "Decisions"},
}

// A frame is what goes round every page.
type frame struct {
	page
	At              address
	Content         template.HTML
	Recent          []*model.Event
	Server, Version string
	// Stale means that the mirror has lost touch with etcd.
	Stale bool
}

func missing(what, name string) error {
	return fmt.Errorf("%s %q: %w", what, name, admin.ErrNotFound)
}

func (v *view) build(at address, build builder) (p page, status int) {
	err := v.broken
	if !v.loaded {
		err = errNotLoaded
	} else if err == nil {
		p, err = build(v, at)
	}
	switch {
	case err == nil:
		return p, http.StatusOK
	case errors.Is(err, admin.ErrNotFound):
		return page{Title: "Not found", template: "missing", Section: p.Section, data: err, About: p.About}, http.StatusNotFound
	default:
		return page{Title: "Cannot show the cluster", template: "failure", data: err}, http.StatusServiceUnavailable
	}
}

func (v *view) render(at address, build builder) *response {
	p, status := v.build(at, build)
	f := frame{
		page: p, At: at, Server: v.config.Name, Version: version.Current().Version, Stale: v.loaded && v.config.Mirror.Doubted(),
	}
	if p.About.Name != "" {
		f.Recent = v.recent(p.About, mostRecent)
	}
	var content, whole bytes.Buffer
	err := templates().ExecuteTemplate(&content, p.template, p.data)
	f.Content = template.HTML(content.String()) //nolint:gosec // a template has just escaped it
	if err = cmp.Or(err, templates().ExecuteTemplate(&whole, "frame", f)); err != nil {
		v.config.Logger.Error("cannot make a page of the dashboard", "page", at.Path, "error", err)
		return &response{status: http.StatusInternalServerError, body: []byte("cannot make this page; see the coordinator's log\n")}
	}
	return &response{status: status, body: whole.Bytes(), tag: tagOf(whole.Bytes())}
}

type response struct {
	status int
	body   []byte
	tag    string
	asOf   time.Time
}

func tagOf(content []byte) string { return fmt.Sprintf(`"%.16x"`, sha256.Sum256(content)) }

func (made *response) write(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Etag", made.tag)
	w.Header().Set("Age", strconv.Itoa(int(time.Since(made.asOf).Seconds())))
	if made.tag != "" && r.Header.Get("If-None-Match") == made.tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.WriteHeader(made.status)
	_, _ = w.Write(made.body) //nolint:gosec // the templates have escaped it
}

// staticFiles tags each by its content, since embedded files have no time.
func staticFiles() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, err := fs.ReadFile(files, strings.TrimPrefix(r.URL.Path, "/"))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Etag", tagOf(content))
		http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(content))
	})
}
