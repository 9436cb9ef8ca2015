package replay

import "time"

// A Timeline has the means over equal steps of a history's span, for each queue that has jobs of its own.
type Timeline struct {
	Step time.Duration
	// CPU is what tasks use, lost work included. Waiting counts the jobs of which no task runs.
	CPU, Waiting map[string][]float64
}

// Timeline divides the history into steps of a length. The last may reach beyond its end.
func (h *History) Timeline(step time.Duration) Timeline {
	whole := h.Span()
	t := Timeline{Step: step, CPU: map[string][]float64{}, Waiting: map[string][]float64{}}
	spread := func(means []float64, s Span, height int) {
		from, to := s.From-whole.From, s.To-whole.From
		for i := from / step; i*step < to; i++ {
			means[i] += float64(height) * float64(min(to, (i+1)*step)-max(from, i*step)) / float64(step)
		}
	}
	steps := (whole.To - whole.From + step - 1) / step
	for _, o := range h.Outcomes {
		if t.CPU[o.Queue] == nil {
			t.CPU[o.Queue], t.Waiting[o.Queue] = make([]float64, steps), make([]float64, steps)
		}
		for _, s := range o.Stints {
			spread(t.CPU[o.Queue], s.Span, s.Tasks)
		}
		for _, s := range o.Waits {
			spread(t.Waiting[o.Queue], s, 1)
		}
	}
	return t
}
