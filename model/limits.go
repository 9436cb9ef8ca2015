package model

import "time"

// Limits on what users may declare.
const (
	// MaxEntries is for a list or a mapping that has no lower limit.
	MaxEntries              = 250_000
	MaxNameBytes            = 255
	MaxLabels               = 128
	MaxResources            = 128
	MaxReplicasPerPartition = 1000
	MaxReplicasPerSet       = 5_000_000
	MinWeight               = 0.01
	MaxWeight               = 1000
	MaxLoad                 = 1e18
	MaxDuration             = Duration(365 * 24 * time.Hour)
	MaxOnDiskBytes          = 1 << 20
	// MaxParamsBytes is for a set, and again for each partition. A page of grants must hold both for each grant.
	MaxParamsBytes = 2048

	MaxTasksPerJob = 1_000_000
	MaxGroups      = 50_000
	MaxRules       = MaxEntries
	// MaxAsks is for a group's locality, and again for the workers that it prefers and avoids.
	MaxAsks = 100_000
	// MaxDevices is for a worker, over all resources.
	MaxDevices = 1024
)
