package reservation

type set[T comparable] map[T]struct{}

func (s set[T]) add(member T) { s[member] = struct{}{} }

func (s set[T]) include(member T, in bool) {
	if in {
		s.add(member)
	} else {
		delete(s, member)
	}
}

// emptied lets go of a large set, since going through one takes as long as it was once large.
func (s set[T]) emptied() set[T] {
	const small = 8
	if len(s) > small {
		return set[T]{}
	}
	clear(s)
	return s
}

// without lets go of a set that it leaves empty, for the same reason.
func (s set[T]) without(member T) set[T] {
	if delete(s, member); len(s) == 0 {
		return set[T]{}
	}
	return s
}
