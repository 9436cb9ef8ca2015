package balance

import "slices"

// A demand is the choices of seats that are best, at some shares' prices, for a partition that has no bias.
type demand struct {
	want      int32
	zones     []span // how many seats it has in each
	needed    int32  // the sum of their least
	vacancies span
}

func (s *shares) demand(want int32) demand {
	type unit struct {
		cost cost
		of   *span
	}
	d := demand{want: want, zones: make([]span, len(s.quotas))}
	var units []unit
	for z, q := range s.quotas {
		for others := range min(int64(want), int64(s.sizes[z])) {
			units = append(units, unit{q.price.plus(cost{rule: others * int64(count(s.spreads))}), &d.zones[z]})
		}
	}
	for held := range want {
		units = append(units, unit{vacancy(held), &d.vacancies})
	}
	units = append(units, unit{endless, &span{}})
	slices.SortFunc(units, func(x, y unit) int { return x.cost.compare(y.cost) })
	for _, u := range units {
		u.of.least += count(u.cost.less(units[want].cost))
		u.of.most += count(!units[want-1].cost.less(u.cost))
	}
	var most int32
	for _, z := range d.zones {
		d.needed, most = d.needed+z.least, most+z.most
	}
	d.vacancies = span{max(d.vacancies.least, want-most), min(d.vacancies.most, want-d.needed)}
	return d
}

// vacancy is the cost of an empty seat in a partition that has so many other holders.
func vacancy(held int32) cost { return cost{rule: vacancyCost + orphanCost*int64(count(held == 0))} }

func (t *table) vacancy(p, held int32) cost {
	c := vacancy(held)
	if held == 0 && slices.ContainsFunc(t.origins(p), func(w Worker) bool { return w != Nobody }) {
		c.rule += stopCost
	}
	return c
}

func (s *shares) demandOf(want int32) *demand {
	for i := range s.demands {
		if s.demands[i].want == want {
			return &s.demands[i]
		}
	}
	return nil
}

// flexible reports whether some partition could have more or fewer seats in a zone at no cost.
func (s *shares) flexible(zone int) bool {
	return slices.ContainsFunc(s.demands, func(d demand) bool { return d.zones[zone].least < d.zones[zone].most })
}

// coversOld reports whether seats that were best at some older shares still are.
func (s *shares) coversOld(old *shares) bool {
	if old == nil {
		return false
	}
	covers, known := s.covers[old]
	if !known {
		if s.covers == nil {
			s.covers = map[*shares]bool{}
		}
		covers = !slices.ContainsFunc(s.demands, func(d demand) bool { return !s.coversDemand(d, old) })
		s.covers[old] = covers
	}
	return covers
}

func (s *shares) coversDemand(d demand, old *shares) bool {
	was := old.demandOf(d.want)
	if was == nil {
		return true // such partitions are new
	}
	if !s.spreads {
		return d.vacancies.covers(was.vacancies)
	}
	spans := make(map[string]span, len(was.zones))
	for z, name := range old.names {
		spans[name] = was.zones[z]
	}
	for z, name := range s.names {
		if !d.zones[z].covers(spans[name]) {
			return false
		}
	}
	return d.vacancies.covers(was.vacancies)
}

// inDemand reports whether a partition's seats are among those that the table's shares would choose.
func (t *flowTable) inDemand(p int32) bool {
	d, missing := t.shares.demandOf(int32(t.want[p])), t.missing(p)
	if d == nil || !d.vacancies.has(missing) {
		return d == nil && missing == 0
	}
	if !t.shares.spreads {
		return true
	}
	needed, holders := d.needed, t.holders(p)
	for i, w := range holders {
		if w == Nobody {
			continue
		}
		zone := t.shares.of(w)
		before := t.shares.sharing(holders[:i], zone, Nobody)
		if before >= d.zones[zone].most {
			return false
		}
		needed -= count(before < d.zones[zone].least)
	}
	return needed == 0
}

// sharing counts the holders, but for one, that a replica in a zone would pay to share it with.
func (z *zoning) sharing(holders []Worker, zone int32, but Worker) (n int32) {
	if !z.spreads {
		return 0
	}
	for _, w := range holders {
		n += count(w != Nobody && w != but && z.zoneOf[w] == zone)
	}
	return n
}
