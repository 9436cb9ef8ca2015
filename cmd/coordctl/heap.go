package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// putOffFirstCollection lets the heap reach 32 MiB, and not 4, before it is first collected. Most commands end before that,
// and one collection would add a quarter to their time.
func putOffFirstCollection() {
	if os.Getenv("GOGC") == "" {
		// The cleanup runs after the first collection. An object without pointers might share its block, and outlive that.
		runtime.AddCleanup(new(*byte), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(800))
	}
}
