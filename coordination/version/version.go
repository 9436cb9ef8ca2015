// Package version says which build of Coordinator is running.
package version

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/coordinator/coordinator/coordination/records"
)

// stamp is set by the linker in the Makefile's builds.
var stamp string

// Info describes a build.
type Info struct {
	// Version is a tag, or else names a commit. It is "devel" if the build recorded neither.
	Version string `json:"version"`
	// Format is that of the records that the build reads and writes in etcd.
	Format   int    `json:"format"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current describes this build.
func Current() Info {
	build, _ := debug.ReadBuildInfo()
	return Info{
		Version: cmp.Or(stamp, moduleVersion(build), "devel"), Format: records.Format,
		Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
}

func (i Info) String() string {
	return fmt.Sprintf("%s (records in format %d, %s, %s)", i.Version, i.Format, i.Go, i.Platform)
}

// moduleVersion is what the go command recorded of this module, which is a dependency in another's program.
func moduleVersion(build *debug.BuildInfo) string {
	if build == nil {
		return ""
	}
	for _, module := range append([]*debug.Module{&build.Main}, build.Deps...) {
		if strings.HasPrefix(reflect.TypeFor[Info]().PkgPath(), module.Path+"/") {
			return strings.TrimPrefix(cmp.Or(module.Replace, module).Version, "(devel)")
		}
	}
	return ""
}
