package bench_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/model"
)

// BenchmarkDashboard asks a standby for its pages. The records of a settled cluster are written straight into etcd.
func BenchmarkDashboard(b *testing.B) {
	for _, workers := range []int{100, 10_000} {
		b.Run(fmt.Sprintf("%d-workers-%d-replicas", workers, workers*replicasEach), func(b *testing.B) {
			s := stage(b, workers)
			before, err := s.coordinator.Memory()
			require.NoError(b, err)
			s.measure("the first request", 1, "", func(int) {})
			s.await("", "cpu used")
			s.awaitFresh()
			for _, path := range []string{"", "workers", "sets", "set?name=set-0", "worker?name=w-7", "partition?set=set-0&name=7", "search?q=77"} {
				s.measure("/"+path, 5, path, func(int) {})
			}
			after, err := s.coordinator.Memory()
			require.NoError(b, err)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(after-before)/(1<<20), "more-MiB")

			s.measure("/ after 1,000 moves begin", 5, "", func(round int) { s.write(s.pages(round*10, round*10+10, true)) })
			s.await("", " moving</span>")
		})
	}
}

// measure prints the median time of a page, and the mean of all the processor time that the coordinator used meanwhile.
func (s *staged) measure(label string, rounds int, path string, change func(round int)) {
	var (
		times []time.Duration
		page  string
	)
	before := s.processorSeconds()
	for round := range rounds {
		change(round)
		time.Sleep(time.Second) // as a tab does
		times = append(times, timed(func() { page = s.get(path) }))
		require.NotEmpty(s.b, page, path)
	}
	fmt.Fprintf(s.b.Output(), "%-30s %7.1f ms, %5.0f ms of CPU, %3d kB\n",
		label, milliseconds(median(times)), 1000*(s.processorSeconds()-before)/float64(rounds), len(page)/1000)
}

func (s *staged) processorSeconds() (seconds float64) {
	_, rest, _ := strings.Cut(s.get("metrics"), "\nprocess_cpu_seconds_total ")
	_, err := fmt.Sscan(rest, &seconds)
	require.NoError(s.b, err)
	return seconds
}

// awaitFresh waits until the dashboard has ended any rest, and so makes its pages anew.
func (s *staged) awaitFresh() {
	harness.Eventually(s.b, "the dashboard has rested", func() bool {
		_, age := s.fetch("decisions")
		return age == "0"
	})
}

const (
	replicasEach = 100
	stagedSets   = 10
	stagedCopies = 4
)

// A staged cluster has records, and a coordinator that stands by behind one that does not exist.
type staged struct {
	*harness.Cluster
	b            *testing.B
	coordinator  *harness.Process
	address      string
	lease        clientv3.LeaseID
	incarnations []model.Incarnation
}

func stage(b *testing.B, workers int) *staged {
	s := &staged{Cluster: harness.StartEtcd(b), b: b, address: harness.FreeAddress()}
	lease, err := s.Client.Grant(b.Context(), 3600)
	require.NoError(b, err)
	s.lease = lease.ID
	writes := []clientv3.Op{s.put(fmt.Sprintf("%s%x", keys.Of(records.Candidate), s.lease), records.Encode(&records.CoordinatorRecord{Name: "absent"}))}
	for w := range workers {
		spec := model.Worker{
			Name: stagedName(w), Labels: map[string]string{"zone": fmt.Sprint("zone-", w%stagedCopies)},
			MaxReplicas: new(150 + w*7919%200), Capacity: model.Resources{"cpu": 16 * model.Unit},
		}
		writes = append(writes, s.put(keys.Named(records.Registration, spec.Name), records.Encode(&records.WorkerRecord{Worker: spec})))
	}
	partitions := workers * replicasEach / stagedSets / stagedCopies
	for set := range stagedSets {
		spec := model.PartitionSet{Name: fmt.Sprint("set-", set), Partitions: model.Partitions{Count: partitions}, Replicas: stagedCopies, Spread: "zone"}
		status := model.SetStatus{Partitions: partitions, Replicas: partitions * stagedCopies, Counts: model.Counts{Ready: partitions * stagedCopies}, Settled: true}
		writes = append(writes, s.put(keys.Named(records.SetSpec, spec.Name), records.Encode(&records.SetRecord{PartitionSet: spec})),
			s.put(keys.Named(records.SetStatus, spec.Name), records.Encode(&records.SetStatusRecord{SetStatus: status})))
	}
	s.write(writes)
	for w := range workers {
		found, err := s.Client.Get(b.Context(), keys.Named(records.Registration, stagedName(w)))
		require.NoError(b, err)
		s.incarnations = append(s.incarnations, model.Incarnation(found.Kvs[0].CreateRevision))
	}
	s.write(s.pages(0, workers, false))
	s.coordinator = harness.Start(b, "standby", "coordinator", "--endpoints", s.Endpoints[0], "--http", s.address)
	harness.Eventually(b, "the coordinator is ready", func() bool { return s.get("readyz") == "ok\n" })
	return s
}

func stagedName(w int) string { return fmt.Sprint("w-", w) }

func (s *staged) put(key string, value []byte) clientv3.Op {
	return clientv3.OpPut(key, string(value), clientv3.WithLease(s.lease))
}

func (s *staged) write(writes []clientv3.Op) {
	for some := range batch.Split(writes, func(op clientv3.Op) int { return len(op.ValueBytes()) }) {
		_, err := s.Client.Txn(s.b.Context()).Then(some...).Commit()
		require.NoError(s.b, err)
	}
}

// pages gives each run of stagedCopies workers the same partitions.
func (s *staged) pages(from, to int, moving bool) (writes []clientv3.Op) {
	const perSet = replicasEach / stagedSets
	for w := from; w < to; w++ {
		id := model.PageID{Worker: stagedName(w)}
		page, report := model.Page{PageID: id, Incarnation: s.incarnations[w], Token: 1}, model.Report{PageID: id, Incarnation: s.incarnations[w], Seen: 1}
		for i := range replicasEach {
			grant := model.Grant{
				Terms:     model.Terms{Set: fmt.Sprint("set-", i/perSet), SetIncarnation: 1, Replica: w % stagedCopies, Role: model.Standby, Token: 1},
				Partition: strconv.Itoa(w/stagedCopies*perSet + i%perSet),
			}
			if i%stagedCopies == grant.Replica {
				grant.Role = model.Primary
			}
			if moving {
				grant.MovingTo = stagedName((w + stagedCopies) % len(s.incarnations))
			}
			page.Grants = append(page.Grants, grant)
			report.Holdings = append(report.Holdings, model.Holding{Terms: grant.Terms, Partition: grant.Partition, State: model.Ready})
		}
		writes = append(writes, s.put(keys.Page(records.GrantPage, id), records.EncodePage(page)), s.put(keys.Page(records.ReportPage, id), records.EncodeReport(report)))
	}
	return writes
}

func (s *staged) get(path string) string {
	body, _ := s.fetch(path)
	return body
}

// fetch gives nothing unless the answer is a success.
func (s *staged) fetch(path string) (body, age string) {
	request, err := http.NewRequestWithContext(s.b.Context(), http.MethodGet, "http://"+s.address+"/"+path, nil)
	require.NoError(s.b, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", ""
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return "", ""
	}
	return string(content), response.Header.Get("Age")
}

func (s *staged) await(path, text string) {
	harness.Eventually(s.b, "the page shows "+text, func() bool { return strings.Contains(s.get(path), text) })
}
