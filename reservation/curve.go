package reservation

// A curve is a step function of time that starts at zero. It is a treap of its changes, whose priorities are hashes of their
// times, so that its shape depends only on the function. Reading a nil curve gives zero.
type curve struct {
	nodes      []node // the first stands for no node, and stays zero
	root, free int32
}

type node struct {
	at    instant
	child [2]int32
	// rise is the subtree's change up to and including this node's, and sum is all of it.
	rise, sum wide
	// high and low are the extremes of the subtree's running sum, which starts at zero.
	high, low wide
}

const earlier, later = 0, 1

// scramble is a hash that is the same in every process.
func scramble(key uint64) uint64 {
	key = (key ^ key>>30) * 0xbf58476d1ce4e5b9
	key = (key ^ key>>27) * 0x94d049bb133111eb
	return key ^ key>>31
}

func (c *curve) empty() bool { return c == nil || c.root == 0 }

// add raises it over a span, or lowers it.
func (c *curve) add(over span, amount wide) {
	if over.empty() || amount == (wide{}) {
		return
	}
	if c.nodes == nil {
		c.nodes = make([]node, 1, 3)
	}
	c.root = c.change(c.root, over.start, amount)
	if c.root = c.change(c.root, over.end, wide{}.minus(amount)); c.root == 0 {
		*c = curve{}
	}
}

func (c *curve) change(i int32, at instant, by wide) int32 {
	if i == 0 {
		return c.sprout(at, by)
	}
	own := c.own(i)
	if n := &c.nodes[i]; n.at == at {
		if own = own.plus(by); own != (wide{}) {
			return c.total(i, own)
		}
		rest := c.join(n.child[earlier], n.child[later])
		n.child[earlier], c.free = c.free, i
		return rest
	}
	side := earlier
	if at > c.nodes[i].at {
		side = later
	}
	below := c.change(c.nodes[i].child[side], at, by)
	if below == 0 || c.nodes[below].at != at || c.outranks(i, below) {
		c.nodes[i].child[side] = below
		return c.total(i, own)
	}
	theirs := c.own(below)
	c.nodes[i].child[side] = c.nodes[below].child[1-side]
	c.nodes[below].child[1-side] = c.total(i, own)
	return c.total(below, theirs)
}

func (c *curve) sprout(at instant, by wide) int32 {
	i := c.free
	if i == 0 {
		i, c.nodes = int32(len(c.nodes)), append(c.nodes, node{})
	}
	c.free, c.nodes[i] = c.nodes[i].child[earlier], node{at: at}
	return c.total(i, by)
}

func (c *curve) join(first, second int32) int32 {
	if first == 0 || second == 0 {
		return first + second
	}
	if c.outranks(first, second) {
		own := c.own(first)
		c.nodes[first].child[later] = c.join(c.nodes[first].child[later], second)
		return c.total(first, own)
	}
	own := c.own(second)
	c.nodes[second].child[earlier] = c.join(first, c.nodes[second].child[earlier])
	return c.total(second, own)
}

func (c *curve) outranks(i, j int32) bool {
	return scramble(uint64(c.nodes[i].at)) > scramble(uint64(c.nodes[j].at))
}

// own is the change at a node's own time.
func (c *curve) own(i int32) wide {
	n := &c.nodes[i]
	return n.rise.minus(c.nodes[n.child[earlier]].sum)
}

// total works out a node's sums from its children's, and returns it.
func (c *curve) total(i int32, own wide) int32 {
	n := &c.nodes[i]
	before, after := &c.nodes[n.child[earlier]], &c.nodes[n.child[later]]
	n.rise = before.sum.plus(own)
	n.sum = n.rise.plus(after.sum)
	n.high = before.high.atLeast(n.rise.plus(after.high))
	n.low = before.low.atMost(n.rise.plus(after.low))
	return i
}
