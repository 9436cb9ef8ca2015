package election_test

import (
	"context"
	"fmt"
	"os"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/election"
)

func Example() {
	ctx, dir, anyPort := context.Background(), must(os.MkdirTemp("", "example")), []string{"http://127.0.0.1:0"}
	defer os.RemoveAll(dir)
	member := must(embedded.Start(ctx, embedded.Config{Name: "example", DataDir: dir, ListenClientURLs: anyPort, ListenPeerURLs: anyPort}))
	defer member.Close()
	etcd := must(member.Connect()) // any etcd will do
	defer etcd.Close()

	term := must(election.Campaign(ctx, election.Config{Client: etcd, Prefix: "/billing/leader/", Value: "host-1"}))
	write := func() bool {
		return must(etcd.Txn(ctx).If(term.Guard()).Then(clientv3.OpPut("/billing/cursor", "42")).Commit()).Succeeded
	}
	fmt.Println("written during the term:", write())
	if err := term.Resign(); err != nil {
		panic(err)
	}
	fmt.Println("written after it:", write())
	// Output:
	// written during the term: true
	// written after it: false
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}
