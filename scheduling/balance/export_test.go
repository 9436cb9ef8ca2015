package balance

// MendAlways has sets that differ mended however small the cluster is, so that the twin can judge the result.
func (b *Balancer) MendAlways() { b.thresholds.mending = 0 }

// SkipThrift leaves the moves as they would be in a large cluster.
func (b *Balancer) SkipThrift() { b.thresholds.thrift, b.thresholds.strainedThrift = 0, 0 }
