// Package lists holds what the planner's lists have in common.
package lists

// Take empties a list of work, and returns what it held.
func Take[T any](list *[]T) []T {
	taken := *list
	*list = nil
	return taken
}

// Enrol adds an item to a list by id, and returns its id. It takes one that is free if it can, which keeps the ids dense.
func Enrol[List ~[]T, ID ~int32, T any](byID *List, free *[]ID, item T) ID {
	last := len(*free) - 1
	if last < 0 {
		*byID = append(*byID, item)
		return ID(len(*byID) - 1)
	}
	id := (*free)[last]
	(*byID)[id], *free = item, (*free)[:last]
	return id
}
