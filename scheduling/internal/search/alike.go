package search

import (
	"encoding/binary"
	"slices"
)

// A key spells out numbers, so that equal lists of them can be found with a map.
type key []byte

func appendKey[T ~int | ~int64](k key, numbers ...T) key {
	k = binary.AppendVarint(k, int64(len(numbers)))
	for _, n := range numbers {
		k = binary.AppendVarint(k, int64(n))
	}
	return k
}

// mergeGroups gives the tasks of groups that are alike to the first of them.
func (in *instance) mergeGroups(m *meter) {
	first := map[string]int{}
	in.active = slices.DeleteFunc(in.active, func(g int) bool {
		own, job := &in.groups[g], 0
		m.spend(32 + len(own.laws))
		if slices.ContainsFunc(own.laws, func(l int) bool { return !in.laws[l].limits(g) }) {
			return false
		} else if in.slotsBind {
			job = in.Groups[g].Job
		}
		k := string(appendKey(appendKey(appendKey(nil, job, own.domain.id), in.size(g)...), own.laws...))
		like, found := first[k]
		if !found {
			first[k] = g
			return false
		}
		in.groups[like].count += own.count
		in.groups[like].merged = append(in.groups[like].merged, g)
		own.count = 0
		return true
	})
}

// alikeWorkers sorts the usable workers into classes whose members could trade all their new tasks.
func (in *instance) alikeWorkers(m *meter) (classes [][]int) {
	keys := make([]key, len(in.Workers))
	for _, d := range in.domains {
		m.spend(4 * len(d.workers))
		for _, w := range d.workers {
			keys[w] = appendKey(keys[w], d.id)
		}
	}
	labels, special := in.distinctions(m)
	known := map[string]int{}
	for _, w := range in.usable {
		m.spend(48)
		k := appendKey(appendKey(keys[w], -1), in.room(w)...)
		for _, l := range labels {
			k = appendKey(k, in.Labels[l].Values[w])
		}
		if in.slotsBind {
			k = appendKey(k, in.freeSlots[w])
		}
		if special.has(w) || in.slotsBind && len(in.heldSlotsOn[w]) > 0 {
			k = appendKey(k, -1, w)
		}
		class, found := known[string(k)]
		if !found {
			class, known[string(k)], classes = len(classes), len(classes), append(classes, nil)
		}
		classes[class] = append(classes[class], w)
	}
	return classes
}

// distinctions are the labels that laws look at, and the workers that laws single out.
func (in *instance) distinctions(m *meter) (labels []Scope, special bitset) {
	special = newBitset(len(in.Workers))
	for _, l := range in.laws {
		m.spend(len(l.groups))
		if l.scope >= 0 && !slices.Contains(labels, l.scope) {
			labels = append(labels, l.scope)
		}
		if l.kind != strict {
			continue
		}
		for _, ask := range in.Groups[l.groups[0]].Strict {
			for _, w := range ask.Workers {
				special.add(w)
			}
		}
	}
	for g := range in.Groups {
		if slices.ContainsFunc(in.groups[g].laws, func(l int) bool { return in.laws[l].scope < 0 }) {
			for _, held := range in.Groups[g].Held {
				special.add(held.Worker)
			}
		}
	}
	return labels, special
}
