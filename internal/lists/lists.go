// Package lists holds what the planner's lists of work have in common.
package lists

// Take empties a list of work, and returns what it held.
func Take[T any](list *[]T) []T {
	taken := *list
	*list = nil
	return taken
}
