package mixed

import (
	"fmt"
	"strings"

	"github.com/coordinator/coordinator/model"
)

const (
	backlogQueue = "root.backlog"
	deepest      = 6
)

// addQueues grows a random tree under three queues that have guarantees. A fifth of its leaves take reservations.
func (c *Cluster) addQueues() {
	var parents []string
	for _, name := range []string{"root.data", "root.web", "root.ml"} {
		c.Queues = append(c.Queues, model.Queue{Name: name, Bounds: model.Bounds{Min: cpuAndMemory(3*c.size, 12*c.size)}})
		parents = append(parents, name)
	}
	for n := 0; len(c.leaves) < max(3, c.size/10); n++ {
		queue := model.Queue{Name: fmt.Sprint(pick(c, parents...), ".q", n), Weight: float64(c.upTo(8))}
		if strings.Count(queue.Name, ".") < deepest && c.chance(0.25) {
			parents = append(parents, queue.Name)
		} else {
			if len(c.leaves)%5 == 0 {
				queue.Reservable = &model.Reservable{Capacity: cpuAndMemory(8*c.size, 32*c.size)}
				c.bookable = append(c.bookable, queue.Name)
			}
			c.leaves = append(c.leaves, queue.Name)
		}
		c.Queues = append(c.Queues, queue)
	}
	c.Queues = append(c.Queues, model.Queue{Name: backlogQueue, MaxRunningJobs: new(1)})
	for n := range max(3, c.size/20) {
		c.Users = append(c.Users, model.User{Name: fmt.Sprint("user-", n), MaxRunningJobs: new(1000)})
	}
}
