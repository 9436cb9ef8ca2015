// Package reservation books capacity ahead of time, so that work meets its deadline.
//
// A [Book] is told of queues, users, workers and requests. [Book.Advance] then accepts each request with bookings, or refuses
// it with the earliest deadline that would do. Every booked task has a seat: one worker for its whole duration. When capacity
// is lost, bookings are seated elsewhere, then moved within their windows, and only then dropped, newest first.
//
// What is booked is held as sparse step functions of time, so nothing costs in proportion to the number of time steps.
// Searches are bounded by counting their steps. The package reads no clock, and the same calls give the same plan.
package reservation
