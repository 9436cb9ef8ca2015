package manifest

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a time zone must read the same on a machine that has no database of them

	"github.com/coordinator/coordinator/model"
)

func reservationFields(r *model.Reservation) fields {
	return fields{
		"user":     text(&r.User),
		"queue":    text(&r.Queue),
		"arrival":  instant(&r.Arrival),
		"deadline": required(instant(&r.Deadline)),
		"order":    text(&r.Order),
		"prefer":   text(&r.Prefer),
		"every":    nonZero(&r.Every, duration, "leave it out for one that does not repeat"),
		"until":    instant(&r.Until),
		"timeZone": text(&r.TimeZone),
		"onExpiry": text(&r.OnExpiry),
		"stages":   required(objects(&r.Stages, stageFields)),
	}
}

func stageFields(s *model.Stage) fields {
	return fields{
		"resources": mapping(&s.Resources, amount),
		"count":     nonZero(&s.Count, tasks, "to book nothing for a stage, take it out"),
		"gang":      nonZero(&s.Gang, tasks, "leave it out for tasks that may start one at a time"),
		"duration":  required(duration(&s.Duration)),
		"pools":     nonEmpty(&s.Pools, "leave it out for the default pool"),
		"selector":  mapping(&s.Selector, textOrTexts),
	}
}

func reservable(into **model.Reservable) field {
	return field{read: func(v value) error {
		*into = &model.Reservable{}
		return v.object(reservableFields(*into))
	}, shape: func() *schema { return reservableFields(&model.Reservable{}).shape() }}
}

func reservableFields(r *model.Reservable) fields {
	return fields{
		"capacity":    required(mapping(&r.Capacity, amount)),
		"step":        nonZero(&r.Step, duration, "leave it out for 1s"),
		"userMax":     nonZero(&r.UserMax, number, "to take no reservations, leave out reservable"),
		"userAverage": nonZero(&r.UserAverage, number, "to take no reservations, leave out reservable"),
		"window":      nonZero(&r.Window, duration, "leave it out for 24h"),
		"grace":       nonZero(&r.Grace, duration, "to move bookings at once, write a short one such as 1ms"),
	}
}

func instant(into *time.Time) field {
	return scalar(func(typed string) (err error) {
		*into, err = ParseTime(typed)
		return err
	}).shaped(timeShape)
}

// ParseTime reads RFC 3339, which also allows a space for the T, and lower case. The offset may be written +0100 or +01 too.
func ParseTime(typed string) (time.Time, error) {
	text := strings.ToUpper(strings.Replace(typed, " ", "T", 1))
	for _, offset := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
		if t, err := time.Parse("2006-01-02T15:04:05"+offset, text); err == nil {
			return t.UTC(), model.ValidateTime(t.UTC())
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time with seconds and an offset, such as 2030-01-10T22:00:00Z or 2030-01-10T23:00:00+01:00", typed)
}

func (m *Manifest) parseReservation(v value, d *Document, common fields) error {
	var r model.Reservation
	if err := v.object(common.with(reservationFields(&r))); err != nil {
		return err
	}
	if err := m.own(v, &r.User); err != nil {
		return err
	}
	r.Name = d.Name
	if err := v.check(r.Validate()); err != nil {
		return err
	}
	m.Reservations, m.reservationQueueAt = append(m.Reservations, r), append(m.reservationQueueAt, v.at("queue").position())
	return m.declare(v, Reservation, r.ID().String())
}
