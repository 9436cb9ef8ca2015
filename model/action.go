package model

// An Action is what an Event says was decided, or what the leader acted on.
type Action string

// The actions. docs/events.md says which kind of object each is for.
const (
	ActionElected    Action = "elected"
	ActionPaused     Action = "paused"
	ActionResumed    Action = "resumed"
	ActionRecovering Action = "recovering"

	ActionApplied  Action = "applied"
	ActionDeleted  Action = "deleted"
	ActionIgnored  Action = "ignored"
	ActionRepaired Action = "repaired"

	ActionJoined     Action = "joined"
	ActionLeaving    Action = "leaving"
	ActionLeft       Action = "left"
	ActionLost       Action = "lost"
	ActionAwaited    Action = "awaited"
	ActionGivenUp    Action = "givenUp"
	ActionCordoned   Action = "cordoned"
	ActionDraining   Action = "draining"
	ActionUncordoned Action = "uncordoned"
	ActionEvicted    Action = "evicted"
	ActionShunned    Action = "shunned"

	ActionReplicasPlaced    Action = "replicasPlaced"
	ActionReplicasMoved     Action = "replicasMoved"
	ActionPrimariesMoved    Action = "primariesMoved"
	ActionReplicasRestarted Action = "replicasRestarted"
	ActionReplicasStopped   Action = "replicasStopped"
	ActionPinned            Action = "pinned"
	ActionUnpinned          Action = "unpinned"
	ActionAllowedEmpty      Action = "allowedEmpty"

	ActionWaiting        Action = "waiting"
	ActionStarted        Action = "started"
	ActionTasksPreempted Action = "tasksPreempted"
	ActionTasksRetried   Action = "tasksRetried"
	ActionSucceeded      Action = "succeeded"
	ActionFailed         Action = "failed"
	ActionCancelled      Action = "cancelled"

	ActionShort     Action = "short"
	ActionSatisfied Action = "satisfied"

	ActionAccepted Action = "accepted"
	ActionRefused  Action = "refused"
	ActionAtRisk   Action = "atRisk"
	ActionMoved    Action = "moved"
	ActionDropped  Action = "dropped"
	ActionRebooked Action = "rebooked"
	ActionEnded    Action = "ended"

	// ActionMissed is never stored. A follower is given it in place of events that it can no longer read.
	ActionMissed Action = "missed"
)

// IsTrouble reports whether the action is one that an operator may want to look into.
func (a Action) IsTrouble() bool {
	switch a {
	case ActionRecovering, ActionIgnored, ActionRepaired, ActionLost, ActionShunned, ActionFailed, ActionAtRisk, ActionDropped, ActionMissed:
		return true
	default:
		return false
	}
}
