package place

import (
	"cmp"
	"math"

	"github.com/coordinator/coordinator/model"
)

// A policy is an order in which workers are tried.
type policy interface {
	// score is lowest for the worker to try first.
	score(load) score
	// helping is how many of some tasks a worker gets before it is scored again.
	helping(tasks int) int
}

// A load is how busy a worker is, for tasks that ask for certain resources.
type load struct {
	share   float64 // in use, of whichever of those resources has the greatest
	tight   int     // which of them that is
	tasks   int
	unasked int // how many other resources it has to spare
}

// A score's earlier numbers outweigh its later ones.
type score [4]float64

func policyOf(named model.Policy, s size) policy {
	switch {
	case named == model.Pack:
		return pack{}
	case named == model.Spread || len(s) == 0:
		return spread{}
	}
	return thrift{}
}

// pack fills the fullest worker first.
type pack struct{}

func (pack) score(l load) score    { return score{-l.share, float64(l.tight), -float64(l.tasks)} }
func (pack) helping(tasks int) int { return tasks }

// spread gives each task to the least loaded worker.
type spread struct{}

func (spread) score(l load) score { return score{l.share, float64(l.tasks)} }
func (spread) helping(int) int    { return 1 }

// thrift packs, but keeps off workers whose other resources, such as GPUs, the tasks would strand.
type thrift struct{ pack }

// Workers that are about as full are kept together by what they are short of, so that an index passes over them at once.
func (thrift) score(l load) score {
	const grades = 8
	return score{float64(l.unasked), -math.Ceil(l.share * grades), float64(l.tight), -l.share}
}

// A rank orders workers by a group's liking, then by its policy, and then by name.
type rank struct {
	liking liking
	score  score
	name   string
}

func (r *rank) compare(other *rank) int {
	if r.liking != other.liking {
		return cmp.Compare(r.liking, other.liking)
	}
	for i := range r.score {
		if r.score[i] < other.score[i] {
			return -1
		} else if r.score[i] > other.score[i] {
			return 1
		}
	}
	return cmp.Compare(r.name, other.name)
}
