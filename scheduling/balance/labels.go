package balance

// A label is what a search knows of a node.
type label struct {
	raise  cost // its price, less its first price
	parent node
	via    passage
	walk   uint32 // the last walk that reached it
}

// tableLabels are made only for the tables that a search enters.
type tableLabels struct {
	dense  []label
	sparse map[Worker]*label
	market market
	// occupied lists the cells of a sparse table that are not empty, among others.
	occupied []Worker
}

func (s *search) enter(t *flowTable) *tableLabels {
	if t.labels == nil && t.cells.sparse == nil {
		t.labels = &tableLabels{dense: make([]label, s.fleet.ids())}
	} else if t.labels == nil {
		t.labels = &tableLabels{sparse: map[Worker]*label{}, occupied: t.occupied()}
	}
	return t.labels
}

// label returns a node's label, for changing it.
func (s *search) label(n node) *label {
	if n.kind() == isCell {
		if labels := s.enter(s.tables[n.table()]); labels.sparse != nil && labels.sparse[n.worker()] == nil {
			labels.sparse[n.worker()] = &label{}
		}
	}
	return s.peek(n)
}

var blankLabel label

// peek returns a node's label, for reading it.
func (s *search) peek(n node) *label {
	switch n.kind() {
	case isWorker:
		return &s.workerLabels[n.worker()]
	case isHub:
		return &s.hubLabel
	case isCell:
	}
	if labels := s.tables[n.table()].labels; labels != nil && labels.sparse == nil {
		return &labels.dense[n.worker()]
	} else if labels != nil {
		if found := labels.sparse[n.worker()]; found != nil {
			return found
		}
	}
	return &blankLabel
}
