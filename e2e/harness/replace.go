package harness

import (
	"os"
	"slices"

	"github.com/stretchr/testify/require"
)

// LoseEtcd kills a cluster's only coordinator, and starts it again with an empty etcd at the same address.
func (c *Cluster) LoseEtcd() {
	c.tb.Helper()
	p := c.Coordinators[0]
	p.Kill()
	require.NoError(c.tb, os.RemoveAll(p.cmd.Args[slices.Index(p.cmd.Args, "--data-dir")+1]))
	c.Coordinators[0] = p.Restart()
}
