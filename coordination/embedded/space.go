package embedded

import (
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// leastGain is what a routine defragmentation must give back, unless the quota is small.
	leastGain = 64 << 20
	// mostToCopyAlone keeps a routine pause short where no other member can serve meanwhile.
	mostToCopyAlone = 32 << 20
	// slowestCopy, in bytes a second, is far below what any disk fit for etcd does.
	slowestCopy = 10 << 20
)

// space is one member's database file, in bytes. The quota counts its size, of which only some is in use.
type space struct{ size, inUse, quota int64 }

func (s space) free() int64 { return s.size - s.inUse }

// overQuota reports whether etcd would refuse even a small write.
func (s space) overQuota() bool { return s.size+1<<10 >= s.quota }

// hasRoom leaves a margin, so that writes do not resume only to stop again.
func (s space) hasRoom() bool { return s.size <= s.quota-s.quota/10 }

// wouldHaveRoom is of the file once it is defragmented, which leaves a few pages free.
func (s space) wouldHaveRoom() bool {
	return space{size: s.inUse + s.quota/50, quota: s.quota}.hasRoom()
}

// crowdedSince reports whether history should go before its time, lest it fill the quota.
func (s space) crowdedSince(inUseBefore int64) bool {
	return s.inUse > s.quota/2 && s.inUse-inUseBefore > s.quota/16
}

// worthDefragmenting is seldom true under a steady load, since etcd writes into free pages before it grows the file.
func (s space) worthDefragmenting(alone bool) bool {
	return s.free() >= min(leastGain, s.quota/4) && s.free() >= 3*s.inUse && (!alone || s.inUse <= mostToCopyAlone)
}

// longestCopy is how long defragmenting may take, in whole seconds.
func (s space) longestCopy() time.Duration { return time.Duration(s.inUse/slowestCopy) * time.Second }

func inBytes(n int64) string { return humanize.IBytes(uint64(n)) }
