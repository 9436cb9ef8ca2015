package jobs

import (
	"iter"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/internal/paging"
)

// A page is filled to about this many bytes if no two of its grants share their terms.
const (
	pageBytes   = 32 << 10
	grantBytes  = 160 // besides its names, params, resources and devices
	amountBytes = 24
)

// Tasks that have ended stay on their page until it is next written.
type page = paging.Page[*host, *task]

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

func (b *Book) flushPages() iter.Seq[model.TaskPage] {
	pages, token := b.dirtyPages.Take(), b.token
	for _, pg := range pages {
		pg.Items = slices.DeleteFunc(pg.Items, func(t *task) bool { return t.fate != "" })
	}
	return func(yield func(model.TaskPage) bool) {
		var grants []model.TaskGrant
		for _, pg := range pages {
			grants = grants[:0]
			for _, t := range pg.Items {
				grants = append(grants, t.TaskGrant)
			}
			h := pg.Owner
			written := model.TaskPage{PageID: model.PageID{Worker: h.spec.Name, Number: int(pg.Number)}, Incarnation: h.incarnation, Token: token, Grants: grants}
			written.Labels = h.spec.Labels
			if !yield(written) {
				return
			}
		}
	}
}

// Rewrite makes the next cycle return a page even if it has not changed. Its worker then reports again.
func (b *Book) Rewrite(id model.PageID) {
	if h := b.hosts[id.Worker]; h != nil && !h.gone && id.Number < len(h.grants.Pages) && !h.grants.Pages[id.Number].IsVacant() {
		b.dirtyPages.Add(h.grants.Pages[id.Number])
	}
}
