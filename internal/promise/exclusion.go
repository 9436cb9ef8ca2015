package promise

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

func checkOnePrimary(a *archive) error {
	longest := map[unit]Hold{}
	for _, h := range a.Holds {
		if !h.exclusive() {
			continue
		}
		other, found := longest[h.unit()]
		if found && other.To.After(h.From) && (other.Worker != h.Worker || other.Token != h.Token) {
			return fmt.Errorf("%s took up %v (token %d) %v before %s (token %d) let go", h.Worker, h.unit(), h.Token, other.To.Sub(h.From), other.Worker, other.Token)
		}
		if !found || h.To.After(other.To) {
			longest[h.unit()] = h
		}
	}
	return nil
}

// checkTokensRise looks at what was granted, and at what workers took up.
func checkTokensRise(a *archive) error {
	granted := map[unit]*grant{}
	for _, g := range a.grants {
		if g.replica != nil && g.replica.Role != model.Primary {
			continue
		}
		if last := granted[g.unit]; last != nil && g.token <= last.token {
			return fmt.Errorf("%v was granted after %v", g, last)
		}
		granted[g.unit] = g
	}
	held := map[unit]Hold{}
	for _, h := range a.Holds {
		if !h.exclusive() {
			continue
		}
		// A replica's handler that fails is run again under its token.
		if last := held[h.unit()]; h.Token < last.Token || h.Token == last.Token && h.Worker != last.Worker {
			return fmt.Errorf("%s took up %v with token %d, after %s had with %d", h.Worker, h.unit(), h.Token, last.Worker, last.Token)
		}
		held[h.unit()] = h
	}
	return nil
}
