package metrics

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

func TestCensusKeepsOnlyTheDeletionsThatAScrapeNeeds(t *testing.T) {
	keys := records.Under("")
	c, key := newCensus(keys), keys.Job(records.JobStatus, model.JobID{User: "ana", Name: "etl"})
	put, deletion := []mirror.Record{{Key: key, Created: 1}}, []mirror.Record{{Key: key}}

	c.note(put)
	c.note(put)
	c.note(deletion)
	require.Empty(t, c.unread, "nobody has scraped it")
	require.Empty(t, c.live)

	c.note(put)
	c.takeUnread()
	c.note(deletion)
	c.note(put)
	c.note(deletion)
	require.Contains(t, c.unread, key)
}
