package balance

// A label is what a search knows of a node.
type label struct {
	discount int64
	parent   node
	walk     uint32 // the last walk that reached it
}

// tableLabels are made only for the tables that a search enters.
type tableLabels struct {
	partitions  []label
	denseCells  []label
	sparseCells map[Worker]*label
}

// label returns a node's label, for changing it.
func (s *search) label(n node) *label {
	if found := s.find(n); found != nil {
		return found
	}
	t := s.tables[n.table()]
	if t.labels != nil {
		t.labels.sparseCells[n.worker()] = &label{}
		return s.find(n)
	}
	t.labels = &tableLabels{partitions: make([]label, len(t.want))}
	if t.cells.sparse == nil {
		t.labels.denseCells = make([]label, s.fleet.ids())
	} else {
		t.labels.sparseCells = map[Worker]*label{}
	}
	return s.label(n)
}

func (s *search) peek(n node) label {
	if found := s.find(n); found != nil {
		return *found
	}
	return label{}
}

func (s *search) find(n node) *label {
	switch n.kind() {
	case isWorker:
		return &s.workerLabels[n.worker()]
	case isHub:
		return &s.hubLabel
	case isPartition, isCell:
	}
	switch labels := s.tables[n.table()].labels; {
	case labels == nil:
		return nil
	case n.kind() == isPartition:
		return &labels.partitions[n.partition()]
	case labels.sparseCells == nil:
		return &labels.denseCells[n.worker()]
	default:
		return labels.sparseCells[n.worker()]
	}
}
