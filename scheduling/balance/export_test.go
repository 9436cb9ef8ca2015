package balance

// MendAlways has sets that differ mended however small the cluster is, so that the twin can judge the result.
func (b *Balancer) MendAlways() { b.mendFrom = 1 }
