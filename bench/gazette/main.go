// Command gazette measures Gazette's allocator for the benchmarks in the folder above, and prints JSON.
// It is a module of its own because Gazette does not compile against our etcd client.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/sirupsen/logrus"
)

// A step is how long a change took, and where it left every replica.
type step struct {
	Took time.Duration `json:"took"`
	// Declaring is the part of Took that went on storing the items.
	Declaring time.Duration `json:"declaring,omitempty"`
	// A seat is an item, a member and a slot. Slot 0 is the primary.
	Seats [][3]int `json:"seats"`
}

type steps struct {
	Cold  step `json:"cold"`
	Join  step `json:"join"`
	Leave step `json:"leave"`
}

func main() {
	var c cluster
	flag.IntVar(&c.items, "items", 1000, "number of items")
	flag.IntVar(&c.replicas, "replicas", 3, "replicas of each item")
	flag.IntVar(&c.members, "members", 10, "members at the start, numbered from 0; the next number joins")
	flag.IntVar(&c.zones, "zones", 3, "zones, which members take in turn")
	flag.IntVar(&c.leaver, "leaver", 1, "the member that leaves; member 0 leads, and must stay")
	endpoint := flag.String("endpoint", "", "an empty etcd to run the whole allocator on; without it, only the solver runs")
	flag.Parse()
	logrus.SetLevel(logrus.WarnLevel)

	if err := run(c, *endpoint); err != nil {
		fmt.Fprintln(os.Stderr, "gazette:", err)
		os.Exit(1)
	}
}

func run(c cluster, endpoint string) (err error) {
	if min(c.items, c.replicas, c.zones, c.leaver) < 1 || max(c.leaver, c.replicas) >= c.members {
		return fmt.Errorf("every number must be positive, and -leaver and -replicas below -members: %+v", c)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var measured steps
	if endpoint == "" {
		measured, err = measureSolver(c)
	} else {
		measured, err = measureLive(ctx, c, endpoint)
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(measured)
}
