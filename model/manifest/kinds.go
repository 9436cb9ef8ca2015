package manifest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
)

var kinds = []string{string(PartitionSet), string(Worker), string(Assignments)}

func (m *Manifest) parseDocument(v value) error {
	if v.isNull() {
		return nil
	}
	kind, err := kindOf(v)
	if err != nil {
		return err
	}
	d := Document{Position: v.position(), Kind: kind}
	common := fields{"kind": ignored, "name": required(text(&d.Name))}
	switch kind {
	case Worker:
		err = m.parseWorker(v, &d, common)
	case PartitionSet:
		err = m.parseSet(v, &d, common)
	case Assignments:
		err = v.object(common.with(fields{"items": m.assignments()}))
	}
	m.Documents = append(m.Documents, d)
	return err
}

func kindOf(v value) (Kind, error) {
	entries, err := v.entries()
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if entry.key != "kind" {
			continue
		}
		var name string
		if err := text(&name).read(entry); err != nil {
			return "", err
		}
		if at := slices.IndexFunc(kinds, func(kind string) bool { return strings.EqualFold(kind, name) }); at >= 0 {
			return Kind(kinds[at]), nil
		}
		return "", entry.fail(suggest.Unknown("kind", name, kinds))
	}
	for _, entry := range entries {
		if suggest.Nearest(entry.key, []string{"kind"}) != "" {
			return "", entry.fail(suggest.Unknown("field", entry.key, []string{"kind"}))
		}
	}
	return "", v.missing("kind")
}

func (m *Manifest) declare(v value, kind Kind, name string) error {
	id := Document{Kind: kind, Name: name}
	if first, twice := m.declared[id]; twice {
		return v.at("name").fail(fmt.Errorf("%s %q is already declared at %s", kind, name, first))
	}
	m.declared[id] = v.position()
	return nil
}

func (m *Manifest) parseWorker(v value, d *Document, common fields) error {
	var w model.Worker
	const single = -1
	count := single
	err := v.object(common.with(fields{
		"count":    whole(&count, 0, MaxWorkers),
		"labels":   mapping(&w.Labels, text),
		"capacity": mapping(&w.Capacity, amount),
	}))
	if err != nil {
		return err
	}
	names := []string{d.Name}
	if count != single {
		names = make([]string, count)
		for i := range names {
			names[i] = fmt.Sprint(d.Name, "-", i)
		}
	}
	if len(m.Workers)+len(names) > MaxWorkers {
		return v.at("count").fail(fmt.Errorf("brings the workers above the limit of %d", MaxWorkers))
	}
	for _, w.Name = range names {
		if err := v.check(w.Validate()); err != nil {
			return err
		}
		if err := m.declare(v, Worker, w.Name); err != nil {
			return err
		}
		m.Workers = append(m.Workers, w)
	}
	return nil
}

func replicas(into *int) field { return whole(into, 1, model.MaxReplicasPerPartition) }

func (m *Manifest) parseSet(v value, d *Document, common fields) error {
	var s model.PartitionSet
	if err := v.object(common.with(fields{"partitions": required(partitions(&s.Partitions)), "replicas": replicas(&s.Replicas)})); err != nil {
		return err
	}
	s.Name = d.Name
	if err := v.check(s.Validate()); err != nil {
		return err
	}
	if m.replicas += s.TotalReplicas(); m.replicas > MaxReplicas {
		return v.at("partitions").fail(fmt.Errorf("bring the replicas of all sets above the limit of %d", MaxReplicas))
	}
	m.PartitionSets = append(m.PartitionSets, s.WithDefaults())
	return m.declare(v, PartitionSet, s.Name)
}

func partitions(into *model.Partitions) field {
	named := each(func(v value) (err error) {
		var p model.Partition
		if v.node.Kind == yaml.MappingNode {
			err = v.object(fields{"name": required(text(&p.Name)), "replicas": replicas(&p.Replicas)})
		} else {
			err = text(&p.Name).read(v)
		}
		into.Named = append(into.Named, p)
		return err
	})
	return field{read: func(v value) error {
		switch v.node.Kind {
		case yaml.ScalarNode:
			return whole(&into.Count, 0, model.MaxReplicasPerSet).read(v)
		case yaml.SequenceNode:
			return named.read(v)
		default:
			return v.fail(errors.New("must be a count, or a list of names"))
		}
	}}
}

func (m *Manifest) assignments() field {
	var a model.Assignment
	known := fields{
		"worker":    required(text(&a.Worker)),
		"set":       required(text(&a.Set)),
		"partition": required(text(&a.Partition)),
		"replica":   whole(&a.Replica, 0, math.MaxInt32),
		"role":      text(&a.Role),
		// Live assignments have these too.
		"token": ignored, "state": ignored, "movingTo": ignored, "error": ignored,
	}
	return each(func(v value) error {
		a = model.Assignment{Replica: model.AnyReplica, Role: model.Standby}
		if err := v.object(known); err != nil {
			return err
		}
		m.Assignments, m.AssignmentAt = append(m.Assignments, a), append(m.AssignmentAt, v.position())
		return v.check(a.Validate())
	})
}
