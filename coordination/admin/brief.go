package admin

import (
	"context"

	"github.com/coordinator/coordinator/coordination/records"
)

// Brief returns a client on the same connection whose explanations leave out what takes the whole fleet to work out, as long as
// a leader's status says what the object waits for. Such an answer has Brief set.
func (c *Client) Brief() *Client {
	brief := New(c.etcd, c.Prefix())
	brief.login, brief.brief = c.login, true
	return brief
}

// largeCluster is the number of specs and workers from which reading them all takes much longer than starting a program.
const largeCluster = 250

// BriefIfLarge is Brief for a cluster of more than 250 specs and workers, and otherwise the client itself.
func (c *Client) BriefIfLarge(ctx context.Context) *Client {
	found, _ := c.read(ctx, c.allOf(records.ClusterStatus)...) // a role may keep it back, and any other error will come again
	if c.clusterStatusIn(found).Inputs > largeCluster {
		return c.Brief()
	}
	return c
}
