// Package treap keeps items in order, in a balanced tree where each can sum up those beneath it.
// Callers walk the tree themselves, and pass over the subtrees whose summaries rule them out.
package treap

import "iter"

// A Tree holds items that each have a [Node]. Items that tie stay in the order in which they were put.
type Tree[T any] struct {
	Before func(a, b *T) bool
	// Summarize works out an item's summary from its own value and its children's summaries, and reports whether that changed.
	Summarize func(*T) bool

	root *Node[T]
	// seed gives the heights, so that the same calls give the same shape.
	seed uint64
}

// A Node is an item's place in a tree. The zero value is in none.
type Node[T any] struct {
	left, right, up *Node[T]
	item            *T
	height, size    uint32
}

func (n *Node[T]) get() *T {
	if n == nil {
		return nil
	}
	return n.item
}

func (n *Node[T]) count() uint32 {
	if n == nil {
		return 0
	}
	return n.size
}

// Left heads the subtree of earlier items, and is nil if there are none.
func (n *Node[T]) Left() *T { return n.left.get() }

// Right heads the subtree of later items, and is nil if there are none.
func (n *Node[T]) Right() *T { return n.right.get() }

// Above is the first later item that is not beneath this one, or nil.
func (n *Node[T]) Above() *T { return n.above().get() }

func (n *Node[T]) above() *Node[T] {
	for n.up != nil && n.up.right == n {
		n = n.up
	}
	return n.up
}

func (n *Node[T]) first() *Node[T] {
	for n != nil && n.left != nil {
		n = n.left
	}
	return n
}

func (n *Node[T]) next() *Node[T] {
	if n.right != nil {
		return n.right.first()
	}
	return n.above()
}

func (n *Node[T]) previous() *Node[T] {
	if last := n.left; last != nil {
		for last.right != nil {
			last = last.right
		}
		return last
	}
	for n.up != nil && n.up.left == n {
		n = n.up
	}
	return n.up
}

// Ahead counts the items before this one.
func (n *Node[T]) Ahead() int {
	ahead := n.left.count()
	for ; n.up != nil; n = n.up {
		if n.up.right == n {
			ahead += n.up.left.count() + 1
		}
	}
	return int(ahead)
}

// Root has the summary of all, and is nil in an empty tree.
func (t *Tree[T]) Root() *T { return t.root.get() }

// First is nil in an empty tree.
func (t *Tree[T]) First() *T { return t.root.first().get() }

// Len counts the items.
func (t *Tree[T]) Len() int { return int(t.root.count()) }

// All yields the items in order. The tree must not change meanwhile.
func (t *Tree[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for n := t.root.first(); n != nil && yield(n.item); {
			n = n.next()
		}
	}
}

// Put adds an item with its node, or follows a change to its value or its order. No other item may have changed since it was put.
func (t *Tree[T]) Put(n *Node[T], item *T) {
	if n.item != nil {
		previous, next := n.previous(), n.next()
		if (previous == nil || !t.Before(item, previous.item)) && (next == nil || !t.Before(next.item, item)) {
			t.resummarize(n)
			return
		}
		t.Remove(n)
	}
	t.seed = t.seed*6364136223846793005 + 1442695040888963407
	*n = Node[T]{item: item, height: uint32(t.seed >> 32), size: 1}
	link := &t.root
	for *link != nil {
		n.up = *link
		if n.up.size++; t.Before(item, n.up.item) {
			link = &n.up.left
		} else {
			link = &n.up.right
		}
	}
	for *link = n; n.up != nil && n.height > n.up.height; {
		t.rise(n)
	}
	t.Summarize(item)
	t.resummarize(n.up)
}

// Remove takes an item out, if it is in. It compares nothing, so the item's order may have changed.
func (t *Tree[T]) Remove(n *Node[T]) {
	if n.item == nil {
		return
	}
	t.replace(n, t.join(n.left, n.right))
	for above := n.up; above != nil; above = above.up {
		above.size--
	}
	t.resummarize(n.up)
	*n = Node[T]{}
}

func (t *Tree[T]) resummarize(n *Node[T]) {
	for n != nil && t.Summarize(n.item) {
		n = n.up
	}
}

// replace gives a node's link from above to another, or to none.
func (t *Tree[T]) replace(n, heir *Node[T]) {
	switch {
	case n.up == nil:
		t.root = heir
	case n.up.left == n:
		n.up.left = heir
	default:
		n.up.right = heir
	}
	if heir != nil {
		heir.up = n.up
	}
}

// rise rotates a node above its parent. Its own summary is left to the caller.
func (t *Tree[T]) rise(n *Node[T]) {
	parent := n.up
	t.replace(parent, n)
	var between *Node[T]
	if parent.left == n {
		between, parent.left, n.right = n.right, n.right, parent
	} else {
		between, parent.right, n.left = n.left, n.left, parent
	}
	if parent.up = n; between != nil {
		between.up = parent
	}
	n.size, parent.size = parent.size, parent.size-n.size+between.count()
	t.Summarize(parent.item)
}

func (t *Tree[T]) join(first, second *Node[T]) (top *Node[T]) {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	case first.height > second.height:
		top, first.size = first, first.size+second.size
		top.right = t.join(first.right, second)
		top.right.up = top
	default:
		top, second.size = second, first.size+second.size
		top.left = t.join(first, second.left)
		top.left.up = top
	}
	t.Summarize(top.item)
	return top
}
