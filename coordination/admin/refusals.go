package admin

import (
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
)

// refuseNewerResults fails if a later release leads the cluster. A newer spec is only one object's trouble, and lists show it as that.
func (c *Client) refuseNewerResults(found []mirror.Record) error {
	for _, r := range found {
		if err := records.RefuseNewer(r.Key, r.Value); err != nil && c.keys.Parse(r.Key).Kind.IsResult() {
			return err
		}
	}
	return nil
}

// refuseChange fails if a change would rest on a newer record, or would land among half a restore, which a second attempt would delete.
func (c *Client) refuseChange(restsOn ...mirror.Record) error {
	for _, r := range restsOn {
		if err := records.RefuseNewer(r.Key, r.Value); err != nil {
			return err
		} else if r.Key == c.keys.Of(records.Restore) && records.DecodeRestore(r.Value).Partial() {
			return records.ErrRestoring
		}
	}
	return nil
}

func (c *Client) restoreMarker() clientv3.Op { return clientv3.OpGet(c.keys.Of(records.Restore)) }
