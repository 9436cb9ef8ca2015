package promise

import (
	"errors"
	"fmt"
)

// A Promise is also the error that its checker wraps.
type Promise string

// The promises, in the manual's order.
const (
	OnePrimary           Promise = "one primary"
	TokensRise           Promise = "tokens rise"
	OnlyLeaderWrites     Promise = "only the leader writes"
	FailoverMovesNothing Promise = "failover moves nothing"
	AddBeforeRemoving    Promise = "add before removing"
	NeverOverCapacity    Promise = "never over capacity"
	ReservationKept      Promise = "an accepted reservation is kept"
	NothingLost          Promise = "nothing acknowledged is lost"
	QuietWhenSettled     Promise = "quiet when settled"
	EveryWaitHasReason   Promise = "every wait has a reason"
)

func (p Promise) Error() string { return string(p) }

// All lists the promises.
var All = []Promise{
	OnePrimary, TokensRise, OnlyLeaderWrites, FailoverMovesNothing, AddBeforeRemoving,
	NeverOverCapacity, ReservationKept, NothingLost, QuietWhenSettled, EveryWaitHasReason,
}

var checkers = map[Promise]func(*archive) error{
	OnePrimary: checkOnePrimary, TokensRise: checkTokensRise, OnlyLeaderWrites: checkOnlyLeaderWrites,
	FailoverMovesNothing: checkFailoverMovesNothing, AddBeforeRemoving: checkAddBeforeRemoving,
	NeverOverCapacity: checkNeverOverCapacity, ReservationKept: checkReservationKept, NothingLost: checkNothingLost,
	QuietWhenSettled: checkQuietWhenSettled, EveryWaitHasReason: checkEveryWaitHasReason,
}

// Check returns one breach of each promise that a history breaks. It judges those that are named, or else all.
func Check(history History, promises ...Promise) error {
	a, err := read(history)
	if err != nil {
		return err
	}
	if len(promises) == 0 {
		promises = All
	}
	var breaches []error
	for _, p := range promises {
		if err := checkers[p](a); err != nil {
			breaches = append(breaches, fmt.Errorf("%w: %w", p, err))
		}
	}
	return errors.Join(breaches...)
}
