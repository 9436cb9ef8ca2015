package reservation

import (
	"strconv"

	"github.com/coordinator/coordinator/model"
)

// MaxStatusBytes is about the most that a status takes as JSON, beside the request in it. A request that needs more is refused.
const MaxStatusBytes = 1 << 20

const (
	occurrenceBytes = 110
	bookingBytes    = 110
	mostBookings    = MaxStatusBytes / bookingBytes
	// mostSeats bounds a reservation's memory and the time to book it. It counts each worker of each booking.
	mostSeats = 400_000
)

// weight leaves out seats.
func (o *Occurrence) weight() int {
	return occurrenceBytes + len(o.Lost) + bookingBytes*len(o.Bookings)
}

func (s *seating) weight() int {
	const punctuation, digits = len(`"":,`), 3
	bytes := 0
	for _, in := range s.shares {
		bytes += len(in.pool) + 2*punctuation
	}
	for _, on := range s.seats {
		bytes += len(on.worker.name) + punctuation + digits
	}
	return bytes
}

// weigh estimates the bytes that some occurrences take in a status.
func weigh(occurrences []*Occurrence) int {
	var table seatingTable
	bytes := 0
	for _, o := range occurrences {
		bytes += o.weight()
		for _, k := range o.Bookings {
			table.enter(k.seating)
		}
	}
	return bytes + table.bytes
}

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
