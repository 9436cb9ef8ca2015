package reservation

import (
	"strconv"

	"github.com/coordinator/coordinator/model"
)

// A seatingTable lists each seating once.
type seatingTable struct {
	list   []seating
	places map[string]int
	bytes  int
}

// enter returns the place of a seating in the list.
func (t *seatingTable) enter(s seating) int {
	const few = 8
	for at := range min(len(t.list), few) {
		if t.list[at].sameSeats(s) {
			return at
		}
	}
	if len(t.list) >= few {
		key := s.key()
		if at, known := t.places[key]; known {
			return at
		} else if t.places == nil {
			t.places = map[string]int{}
		}
		t.places[key] = len(t.list)
	}
	t.list, t.bytes = append(t.list, s), t.bytes+s.weight()
	return len(t.list) - 1
}

func (s *seating) key() string {
	var key []byte
	for _, on := range s.seats {
		key = append(append(append(key, on.pool...), '/'), on.worker.name...)
		key = append(strconv.AppendInt(append(key, '/'), int64(on.count), 10), '/')
	}
	return string(key)
}

func (s *seating) stored() model.Seating {
	stored := model.Seating{}
	for _, on := range s.seats {
		if stored[on.pool] == nil {
			stored[on.pool] = map[string]int{}
		}
		stored[on.pool][on.worker.name] = on.count
	}
	return stored
}
