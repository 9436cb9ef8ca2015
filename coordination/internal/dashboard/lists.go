package dashboard

import "strconv"

const rowsPerPage = 40

// A sheet is one page of a list.
type sheet[T any] struct {
	Items []T
	// First and Last count from 1.
	First, Last, Total int
	// Previous and Next are nil at the ends.
	Previous, Next *address
}

// paginate gives the page of a list that some key of an address asks for.
func paginate[T any](at address, key string, size int, all []T) sheet[T] {
	pages := max(1, (len(all)+size-1)/size)
	number := at.number(key, 1, 1, pages)
	s := sheet[T]{First: (number-1)*size + 1, Last: min(number*size, len(all)), Total: len(all)}
	s.Items = all[s.First-1 : s.Last]
	turn := func(to int) *address { return new(at.With("page", at.Get("page"), key, strconv.Itoa(to))) }
	if number > 1 {
		s.Previous = turn(number - 1)
	}
	if number < pages {
		s.Next = turn(number + 1)
	}
	return s
}

// A few is the start of a list, and how many are left out.
type few[T any] struct {
	Items []T
	More  int
}

func firstOf[T any](most int, all []T) few[T] {
	return few[T]{all[:min(most, len(all))], max(0, len(all)-most)}
}

// admits reports whether there is room for another, and counts it as left out if there is not.
func (f *few[T]) admits(most int) bool {
	if len(f.Items) >= most {
		f.More++
	}
	return len(f.Items) < most
}

func where[T any](all []T, wanted func(T) bool) (some []T) {
	for _, item := range all {
		if wanted(item) {
			some = append(some, item)
		}
	}
	return some
}
