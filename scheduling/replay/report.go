package replay

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/coordinator/coordinator/model"
)

// slowdownBound is the least that a job counts as lasting, so that the shortest do not decide the mean slowdown.
const slowdownBound = 10 * time.Second

// A Report is the figures of a history. Shares are from 0 to 1.
type Report struct {
	Workers    int     `json:"workers"`
	CPU        float64 `json:"cpu"`
	ReplicaCPU float64 `json:"replicaCpu"`
	// Span is from the first arrival to the last end.
	Span Seconds `json:"spanSeconds"`
	Figures
	// CutShort counts the jobs that their time limits stopped.
	CutShort int   `json:"cutShort"`
	Skipped  Skips `json:"skipped"`
	// Reservations is nil if the replay was without them.
	Reservations *Reservations `json:"reservations,omitempty"`
	// Queues each count their whole subtree. Users come by their work, the most first. Sizes are ranges of the number of tasks.
	Queues []Row `json:"queues"`
	Users  []Row `json:"users"`
	Sizes  []Row `json:"sizes"`
}

// A Row is the figures for some of the jobs.
type Row struct {
	Name string `json:"name"`
	// Share is of all the work.
	Share Fraction `json:"share"`
	Figures
}

// Figures say how some jobs fared.
type Figures struct {
	Jobs int `json:"jobs"`
	// Work leaves out what was lost. Utilisation is that over what the cluster could have done in the report's span.
	Work        CPUHours         `json:"cpuHours"`
	Utilisation Fraction         `json:"utilisation"`
	Wait        Summary[Seconds] `json:"waitSeconds"`
	// Slowdown is the time from arrival to end over the run time, bounded.
	Slowdown Summary[Ratio] `json:"slowdown"`
	// Preemptions counts the times that a job had tasks stopped, and Lost is the work that those had done.
	Preemptions int      `json:"preemptions"`
	Lost        CPUHours `json:"lostCpuHours"`
}

// A Summary describes some numbers. Median and P95 are the least that half, and 95%, of them do not exceed.
type Summary[N ~float64] struct {
	Mean   N `json:"mean"`
	Median N `json:"median"`
	P95    N `json:"p95"`
	Max    N `json:"max"`
}

func (s Summary[N]) String() string {
	return fmt.Sprintf("mean %v, median %v, p95 %v, max %v", s.Mean, s.Median, s.P95, s.Max)
}

func summarise[N ~float64](values []N) Summary[N] {
	slices.Sort(values)
	var sum N
	for _, v := range values {
		sum += v
	}
	percentile := func(percent int) N { return values[(len(values)*percent-1)/100] }
	return Summary[N]{Mean: sum / N(len(values)), Median: percentile(50), P95: percentile(95), Max: percentile(100)}
}

// Span is from the first arrival to the last end.
func (h *History) Span() (s Span) {
	for i := range h.Outcomes {
		s = Span{h.Outcomes[0].Arrival, max(s.To, h.Outcomes[i].End())}
	}
	return s
}

// Report works out the figures.
func (h *History) Report() Report {
	span := h.Span()
	r := Report{
		Workers: h.Workers, CPU: h.CPU, ReplicaCPU: h.ReplicaCPU, Span: Seconds((span.To - span.From).Seconds()),
		Skipped: append(Skips{}, h.Skipped...), Users: []Row{}, Sizes: []Row{}, Reservations: h.reservations(),
	}
	byQueue, byUser, bySize := map[string][]*Outcome{}, map[string][]*Outcome{}, map[int][]*Outcome{}
	for i := range h.Outcomes {
		o := &h.Outcomes[i]
		for queue := range model.Lineage(o.Queue) {
			byQueue[queue] = append(byQueue[queue], o)
		}
		size := bits.Len(uint(o.Tasks - 1))
		byUser[o.User], bySize[size] = append(byUser[o.User], o), append(bySize[size], o)
		if o.Lasts() < o.RunTime {
			r.CutShort++
		}
	}
	r.Figures = r.measure(byQueue[model.RootQueue])
	for _, queue := range h.Queues {
		r.Queues = append(r.Queues, r.row(queue, byQueue[queue]))
	}
	for user, outcomes := range byUser {
		r.Users = append(r.Users, r.row(user, outcomes))
	}
	slices.SortFunc(r.Users, func(x, y Row) int { return cmp.Or(cmp.Compare(y.Work, x.Work), cmp.Compare(x.Name, y.Name)) })
	for _, size := range slices.Sorted(maps.Keys(bySize)) {
		r.Sizes = append(r.Sizes, r.row(sizesUpTo(1<<size), bySize[size]))
	}
	return r
}

func sizesUpTo(most int) string {
	if least := most/2 + 1; least < most {
		return fmt.Sprintf("%d-%d", least, most)
	}
	return strconv.Itoa(most)
}

func (r *Report) row(name string, outcomes []*Outcome) Row {
	figures := r.measure(outcomes)
	return Row{Name: name, Share: Fraction(figures.Work / cmp.Or(r.Work, 1)), Figures: figures}
}

func (r *Report) measure(outcomes []*Outcome) (f Figures) {
	if f.Jobs = len(outcomes); f.Jobs == 0 {
		return f
	}
	waits, slowdowns := make([]Seconds, f.Jobs), make([]Ratio, f.Jobs)
	var done, lost float64 // cpu-seconds
	for i, o := range outcomes {
		waits[i] = Seconds(o.Wait().Seconds())
		slowdowns[i] = Ratio(max(1, (o.End()-o.Arrival).Seconds()/max(o.Lasts(), slowdownBound).Seconds()))
		lastPreempted := never
		for _, s := range o.Stints {
			work := float64(s.Tasks) * (s.To - s.From).Seconds()
			if !s.Lost {
				done += work
			} else if lost += work; s.To != lastPreempted {
				f.Preemptions, lastPreempted = f.Preemptions+1, s.To
			}
		}
	}
	f.Work, f.Lost = CPUHours(done/time.Hour.Seconds()), CPUHours(lost/time.Hour.Seconds())
	f.Utilisation, f.Wait, f.Slowdown = Fraction(done/r.CPU/float64(r.Span)), summarise(waits), summarise(slowdowns)
	return f
}
