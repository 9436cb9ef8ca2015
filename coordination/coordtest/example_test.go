package coordtest_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/internal/example"
)

func Example() {
	t := new(exampleT) // a test passes its own
	defer t.end()

	cluster := coordtest.Start(t)
	cluster.StartWorker("w1", example.Serve)
	cluster.Apply("{kind: PartitionSet, name: orders, partitions: 2}")
	for _, a := range cluster.Wait() {
		fmt.Println(a.Worker, "is", a.Role, "of", a.Set, a.Partition)
	}
	// Output:
	// w1 is primary of orders 0
	// w1 is primary of orders 1
}

// exampleT is as much of a test as a cluster uses, since an Example is given none.
type exampleT struct {
	testing.TB
	cleanups []func()
}

func (*exampleT) Helper()                  {}
func (*exampleT) Context() context.Context { return context.Background() }
func (*exampleT) Output() io.Writer        { return io.Discard }
func (*exampleT) Error(args ...any)        { panic(fmt.Sprint(args...)) }
func (t *exampleT) Fatal(args ...any)      { t.Error(args...) }
func (t *exampleT) Cleanup(f func())       { t.cleanups = append(t.cleanups, f) }

func (t *exampleT) TempDir() string {
	dir := example.Must(os.MkdirTemp("", "example"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (t *exampleT) end() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}
