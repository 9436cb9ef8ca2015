package treap_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/internal/treap"
)

type item struct {
	treap.Node[item]
	key, value, most int
	in               bool
}

func newTree() *treap.Tree[item] {
	return &treap.Tree[item]{
		Before: func(a, b *item) bool { return a.key < b.key },
		Summarize: func(x *item) bool {
			was := x.most
			x.most = x.value
			for _, child := range []*item{x.Left(), x.Right()} {
				if child != nil {
					x.most = max(x.most, child.most)
				}
			}
			return x.most != was
		},
	}
}

// audit returns the most beneath an item, and the depth.
func (x *item) audit(t *testing.T, above *item) (most, depth int) {
	if x == nil {
		return 0, 0
	}
	left, leftDepth := x.Left().audit(t, x)
	right, rightDepth := x.Right().audit(t, above)
	require.True(t, x.most == max(left, x.value, right) && x.Above() == above)
	return x.most, 1 + max(leftDepth, rightDepth)
}

func TestATreeAgreesWithASortedList(t *testing.T) {
	random, tree, items := rand.New(rand.NewPCG(1, 1)), newTree(), make([]item, 40)
	for range 3000 {
		i := random.IntN(len(items))
		x := &items[i]
		x.key, x.value = random.IntN(3)*len(items)+i, random.IntN(99)
		if x.in = random.IntN(4) > 0; x.in {
			tree.Put(&x.Node, x)
		} else {
			tree.Remove(&x.Node)
		}
		var sorted []*item
		for i := range items {
			if items[i].in {
				sorted = append(sorted, &items[i])
			}
		}
		slices.SortFunc(sorted, func(a, b *item) int { return a.key - b.key })
		require.True(t, slices.Equal(sorted, slices.Collect(tree.All())) && tree.Len() == len(sorted))
		for ahead, x := range sorted {
			require.True(t, x.Ahead() == ahead && (ahead == 0) == (x == tree.First()))
		}
		tree.Root().audit(t, nil)
	}
}

func TestTiesKeepTheirOrderInAShallowTree(t *testing.T) {
	tree, items := newTree(), make([]item, 4096)
	for i := range items {
		tree.Put(&items[i].Node, &items[i])
		require.Equal(t, i, items[i].Ahead())
	}
	_, depth := tree.Root().audit(t, nil)
	require.Less(t, depth, 40)
}
