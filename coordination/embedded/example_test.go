package embedded_test

import (
	"context"
	"fmt"
	"os"

	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/coordination/internal/example"
)

func Example() {
	ctx, dir := context.Background(), example.Must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	anyPort := []string{"http://127.0.0.1:0"}

	// What one run stores, the next finds.
	for range 2 {
		member := example.Must(embedded.Start(ctx, embedded.Config{Name: "a", DataDir: dir, ListenClientURLs: anyPort, ListenPeerURLs: anyPort}))
		etcd := example.Must(member.Connect())
		fmt.Println("keys found:", example.Must(etcd.Get(ctx, "colour")).Count)
		example.Must(etcd.Put(ctx, "colour", "green"))
		example.Check(etcd.Close())
		member.Close()
	}
	// Output:
	// keys found: 0
	// keys found: 1
}
