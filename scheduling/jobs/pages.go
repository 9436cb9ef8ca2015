package jobs

import (
	"iter"
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

// A page is filled to about this many bytes if no two of its grants share their terms.
const (
	pageBytes   = 32 << 10
	grantBytes  = 160 // besides its names, params, resources and devices
	amountBytes = 24
)

type page struct {
	host   *host
	number int
	tasks  []*task // those that have ended stay until it is next written
	bytes  int
	dirty  bool
}

func (t *task) bytes() int {
	bytes := grantBytes + len(t.User) + len(t.Name) + len(t.Group) + t.Params.Bytes()
	for resource := range t.Resources {
		bytes += len(resource) + amountBytes
	}
	for _, ids := range t.Devices {
		for _, id := range ids {
			bytes += len(id) + len(`"",`)
		}
	}
	return bytes
}

func (h *host) page(number int) *page {
	for len(h.pages) <= number {
		h.pages = append(h.pages, &page{host: h, number: len(h.pages)})
	}
	return h.pages[number]
}

func (h *host) pageWithRoom(bytes int) *page {
	for pg := h.page(h.firstWithRoom); pg.bytes > 0 && pg.bytes+bytes > pageBytes; pg = h.page(h.firstWithRoom) {
		h.firstWithRoom++
	}
	return h.pages[h.firstWithRoom]
}

func (pg *page) add(t *task) {
	t.page, pg.tasks, pg.bytes = pg, append(pg.tasks, t), pg.bytes+t.bytes()
}

func (pg *page) vacate(t *task) {
	pg.bytes -= t.bytes()
	pg.host.firstWithRoom = min(pg.host.firstWithRoom, pg.number)
}

func (b *Book) touchPage(pg *page) {
	if !pg.dirty {
		pg.dirty = true
		b.dirtyPages = append(b.dirtyPages, pg)
	}
}

func (b *Book) flushPages() iter.Seq[model.TaskPage] {
	pages, token := lists.Take(&b.dirtyPages), b.token
	for _, pg := range pages {
		pg.dirty, pg.tasks = false, slices.DeleteFunc(pg.tasks, func(t *task) bool { return t.fate != "" })
	}
	return func(yield func(model.TaskPage) bool) {
		var grants []model.TaskGrant
		for _, pg := range pages {
			grants = grants[:0]
			for _, t := range pg.tasks {
				grants = append(grants, t.TaskGrant)
			}
			h := pg.host
			written := model.TaskPage{PageID: model.PageID{Worker: h.spec.Name, Number: pg.number}, Incarnation: h.incarnation, Token: token, Grants: grants}
			written.Labels = h.spec.Labels
			if !yield(written) {
				return
			}
		}
	}
}

// Rewrite makes the next cycle return a page even if it has not changed. Its worker then reports again.
func (b *Book) Rewrite(id model.PageID) {
	if h := b.hosts[id.Worker]; h != nil && !h.gone && id.Number < len(h.pages) && h.pages[id.Number].bytes > 0 {
		b.touchPage(h.pages[id.Number])
	}
}
