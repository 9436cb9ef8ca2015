package jobs

import "github.com/coordinator/coordinator/model"

// Rebook says that the bookings of some reservations have changed.
func (b *Book) Rebook(changed []model.ReservationID) {}
