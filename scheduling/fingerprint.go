package scheduling

import (
	"hash/maphash"

	"github.com/coordinator/coordinator/model"
)

// A fingerprint tells routes apart by what is written of them. It is the sum of its endpoints', and 0 for no route.
type fingerprint uint64

func fingerprintOf(route *model.Route) (sum fingerprint) {
	if route.Token != 0 {
		sum = endpointPrint(route.Primary).leading(route.Token)
	}
	for _, standby := range route.Standbys {
		sum += endpointPrint(standby)
	}
	return sum
}

func (p *Planner) fingerprint(part *partition) (sum fingerprint) {
	for i := range part.copies {
		switch c := &part.copies[i]; {
		case !p.isRouted(c):
		case c.Primary && c.Acknowledged():
			sum += p.byID[c.Worker].endpoint.leading(c.Token)
		default:
			sum += p.byID[c.Worker].endpoint
		}
	}
	return sum
}

// No plan rests on the value of a fingerprint, so its seed may differ from run to run.
var fingerprintSeed = maphash.MakeSeed()

func endpointPrint(e model.Endpoint) fingerprint {
	return fingerprint(maphash.Comparable(fingerprintSeed, e))
}

func (f fingerprint) leading(token model.Token) fingerprint {
	return fingerprint(maphash.Comparable(fingerprintSeed, [...]uint64{uint64(f), uint64(token)}))
}
