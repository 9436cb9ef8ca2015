package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
)

var kinds = []string{
	string(PartitionSet), string(Job), string(Queue), string(User), string(Reservation), string(Pool), string(Worker), string(Assignments),
}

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
	case Job:
		err = m.parseJob(v, &d, common)
	case Queue:
		err = m.parseQueue(v, &d, common)
	case User:
		err = m.parseUser(v, &d, common)
	case Reservation:
		err = m.parseReservation(v, &d, common)
	case Pool:
		err = m.parsePool(v, &d, common)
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

func workerFields(w *model.Worker, alike *int) fields {
	return fields{
		"count":       whole(alike, 0, MaxWorkers),
		"address":     text(&w.Address),
		"labels":      mapping(&w.Labels, text),
		"pool":        text(&w.Pool),
		"capacity":    mapping(&w.Capacity, amount),
		"devices":     mapping(&w.Devices, texts),
		"slots":       optional(&w.Slots, count),
		"weight":      nonZero(&w.Weight, number, "to keep replicas off a worker, drain it or give it maxReplicas: 0"),
		"maxReplicas": optional(&w.MaxReplicas, count),
		"maxMoving":   nonZero(&w.MaxMoving, count, "leave it out for no limit, or cordon the worker to keep new replicas off it"),
		"accepts":     nested(fields{"sets": textOrTexts(&w.Accepts.Sets), "jobs": optional(&w.Accepts.Jobs, boolean)}),
		"onDisk":      mapping(&w.OnDisk, texts),
		"cordoned":    boolean(&w.Cordoned),
		"draining":    boolean(&w.Draining),
	}
}

func (m *Manifest) parseWorker(v value, d *Document, common fields) error {
	var w model.Worker
	const single = -1
	alike := single
	if err := v.object(common.with(workerFields(&w, &alike))); err != nil {
		return err
	}
	w.Name = d.Name
	if err := v.check(w.Validate()); err != nil {
		return err
	}
	w = w.WithDefaults()
	names := []string{d.Name}
	if alike != single {
		names = make([]string, alike)
		for i := range names {
			names[i] = fmt.Sprint(d.Name, "-", i)
		}
	}
	if len(m.Workers)+len(names) > MaxWorkers {
		return v.at("count").fail(errTooManyWorkers)
	}
	for _, w.Name = range names {
		if err := model.ValidateName(w.Name); err != nil {
			return v.at("name").fail(err)
		}
		if err := m.declare(v, Worker, w.Name); err != nil {
			return err
		}
		m.Workers = append(m.Workers, w)
	}
	return nil
}

func replicas(into *int) field { return whole(into, 1, model.MaxReplicasPerPartition) }

func setFields(s *model.PartitionSet) fields {
	return fields{
		"partitions":    required(partitions(&s.Partitions)),
		"replicas":      replicas(&s.Replicas),
		"selector":      mapping(&s.Selector, textOrTexts),
		"pool":          text(&s.Pool),
		"spread":        text(&s.Spread),
		"resources":     mapping(&s.Resources, amount),
		"params":        params(&s.Params),
		"grace":         duration(&s.Grace),
		"maxMoving":     nonZero(&s.MaxMoving, count, "to stop voluntary moves, run 'coordctl pause'"),
		"moveTimeout":   nonZero(&s.MoveTimeout, duration, "to give a move all the time that it needs, write a long one such as 24h"),
		"warmUp":        boolean(&s.WarmUp),
		"keepServing":   boolean(&s.KeepServing),
		"requireState":  boolean(&s.RequireState),
		"loadTolerance": nonZero(&s.LoadTolerance, number, "for the closest balance, write a small one such as 0.001"),
		"loadCoolDown":  nonZero(&s.LoadCoolDown, duration, "to follow loads closely, write a short one such as 1s"),
	}
}

func (m *Manifest) parseSet(v value, d *Document, common fields) error {
	var s model.PartitionSet
	if err := v.object(common.with(setFields(&s))); err != nil {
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

func partitionFields(p *model.Partition) fields {
	return fields{
		"name": required(text(&p.Name)), "replicas": replicas(&p.Replicas),
		"load": load(&p.Load), "params": params(&p.Params), "pin": text(&p.Pin),
	}
}

func partitions(into *model.Partitions) field {
	named := each(func(v value) (err error) {
		var p model.Partition
		if v.node.Kind == yaml.MappingNode {
			err = v.object(partitionFields(&p))
		} else {
			err = text(&p.Name).read(v)
		}
		into.Named = append(into.Named, p)
		return err
	})
	numbered := whole(&into.Count, 0, model.MaxReplicasPerSet)
	return field{read: func(v value) error {
		switch v.node.Kind {
		case yaml.ScalarNode:
			return numbered.read(v)
		case yaml.SequenceNode:
			return named.read(v)
		default:
			return v.fail(errors.New("must be a count, or a list of names"))
		}
	}, shape: func() *schema {
		return either(numbered.shape(), listOf(either(textShape[string](), partitionFields(&model.Partition{}).shape())))
	}}
}
