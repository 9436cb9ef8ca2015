package records_test

import (
	"fmt"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func Example() {
	keys := records.Under("/coordinator/")
	key := keys.Named(records.Registration, "w1")
	value := records.Encode(&records.WorkerRecord{Worker: model.Worker{Name: "w1", Pool: "gpu"}})
	fmt.Println(key, string(value))

	worker, err := records.DecodeWorker(keys.Parse(key), value)
	fmt.Println(worker.Pool, err)
	// Output:
	// /coordinator/workers/w1 {"format":1,"name":"w1","pool":"gpu"}
	// gpu <nil>
}
