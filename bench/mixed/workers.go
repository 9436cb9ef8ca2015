package mixed

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

const zones = "abcde"

// NewWorker is of one of three sizes, in one of five uneven zones. The first five have a zone each, and an ssd, so that any selector finds some.
func (c *Cluster) NewWorker() model.Worker {
	n := c.drawn.workers
	c.drawn.workers++
	zone, size, disk := c.weighted(35, 25, 20, 12, 8), c.weighted(50, 35, 15), "ssd"
	if n < len(zones) {
		zone = n
	} else if c.chance(0.4) {
		disk = "hdd"
	}
	name := fmt.Sprint("w-", n)
	return model.Worker{
		Name: name, Address: name + ".example:7000", Weight: float64(int(1) << size), Capacity: cpuAndMemory(16<<size, 64<<size),
		Labels: map[string]string{
			"zone": zones[zone : zone+1], "disk": disk, "rack": fmt.Sprintf("%c-%d", zones[zone], c.random.IntN(1+c.size/200)),
		},
	}
}
