package search

// A roster is a state that also knows the tasks on each worker.
type roster struct {
	*state
	residents [][]resident
	// places gives each task's position among its worker's residents.
	places []int32
}

type resident struct{ task, group int32 }

func newRoster(s *state) *roster {
	return &roster{state: s, residents: make([][]resident, len(s.Workers)), places: make([]int32, len(s.at))}
}

func (r *roster) place(t int, at spot) {
	g, w := r.groupOf[t], at.worker
	r.count(g, at, 1)
	r.at[t], r.places[t] = at, int32(len(r.residents[w]))
	r.residents[w] = append(r.residents[w], resident{int32(t), int32(g)})
}

func (r *roster) lift(t int) {
	w := r.at[t].worker
	r.count(r.groupOf[t], r.at[t], -1)
	all := r.residents[w]
	last := all[len(all)-1]
	all[r.places[t]], r.places[last.task] = last, r.places[t]
	r.residents[w] = all[:len(all)-1]
}

const sampleSize = 64

// sample returns some of a worker's residents.
func (r *roster) sample(w int) []resident {
	all := r.residents[w]
	if len(all) > sampleSize {
		return all[r.rng.IntN(len(all)-sampleSize+1):][:sampleSize]
	}
	return all
}
