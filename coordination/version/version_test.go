package version

import (
	"fmt"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
)

func ExampleCurrent() {
	fmt.Println("it reads records in format", Current().Format)
	// Output: it reads records in format 1
}

func TestTheVersionIsThisModules(t *testing.T) {
	const path = "github.com/coordinator/coordinator"
	host := debug.Module{Path: "example.com/host", Version: "v9.0.0"}
	for _, c := range []struct {
		name, want string
		build      *debug.BuildInfo
	}{
		{"installed", "v1.2.3", &debug.BuildInfo{Main: debug.Module{Path: path, Version: "v1.2.3"}}},
		{"built without git", "", &debug.BuildInfo{Main: debug.Module{Path: path, Version: "(devel)"}}},
		{"in another's program", "v1.2.3", &debug.BuildInfo{Main: host, Deps: []*debug.Module{{Path: path, Version: "v1.2.3"}}}},
		{"replaced by a folder", "", &debug.BuildInfo{Main: host, Deps: []*debug.Module{{Path: path, Version: "v1.2.3", Replace: &debug.Module{Version: "(devel)"}}}}},
		{"nothing recorded", "", nil},
	} {
		require.Equal(t, c.want, moduleVersion(c.build), c.name)
	}
}
