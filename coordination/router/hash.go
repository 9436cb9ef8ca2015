package router

import "hash/fnv"

// Index maps a key to a number from 0 to n-1, or to -1 if n is not positive. When n grows by one,
// one key in n+1 moves, and only to the new number.
//
// It is Lamping and Veach's jump consistent hash of the key's 64-bit FNV-1a. Users' data is laid out
// by it, so it must never change. docs/routing.md spells it out for other languages.
func Index(key string, n int) int {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key)) // it cannot fail
	const multiplier = 2862933555777941757
	index, random := int64(-1), hash.Sum64()
	for next := int64(0); next < int64(n); {
		index, random = next, random*multiplier+1
		next = int64(float64(index+1) * (1 << 31 / float64(random>>33+1)))
	}
	return int(index)
}
