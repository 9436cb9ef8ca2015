package reservation

// MaxStatusBytes is about the most that a status takes as JSON, beside the request in it. A request that needs more is refused.
const MaxStatusBytes = 1 << 20

const (
	occurrenceBytes = 110
	bookingBytes    = 110
	mostBookings    = MaxStatusBytes / bookingBytes
	// MaxSeats bounds a reservation's memory and the time to book it. It counts each worker of each booking.
	MaxSeats = 400_000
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
