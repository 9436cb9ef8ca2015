package backup_test

import (
	"bytes"
	"fmt"

	"github.com/coordinator/coordinator/coordination/backup"
	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/model"
)

func Example() {
	ctx, cluster, stop := example.Connect()
	defer stop()
	example.Must(cluster.ApplySets(ctx, model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 4}}))

	var saved bytes.Buffer
	example.Must(backup.Cluster{Client: cluster.Etcd(), Prefix: cluster.Prefix()}.Take(ctx, &saved))

	empty := backup.Cluster{Client: cluster.Etcd(), Prefix: "/copy/"}
	restored := example.Must(empty.Restore(ctx, example.Must(backup.Read(&saved)), backup.Options{}))
	fmt.Println("restored", restored.PartitionSets, "set")
	// Output: restored 1 set
}
