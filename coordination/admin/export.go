package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// Listed is what a List may hold that a manifest can describe.
type Listed interface {
	Worker | PartitionSet | Job | Queue | User | Pool | Reservation | model.Assignment
}

// Export writes the items of a list as a manifest. Applying that leaves each object Unchanged, but for a refused reservation, which is judged again.
// Workers and assignments are in the form that plans take.
//
// What is no part of a spec is told in comments: partitions that were added singly, pins, and objects that are only implied.
func Export[T Listed](ctx context.Context, w io.Writer, c *Client, items []T) (err error) {
	var objects []manifest.Object
	switch items := any(items).(type) {
	case []model.Assignment:
		objects = manifest.ObjectsOf(items)
	case []Worker:
		objects, err = exportEach(items, exportWorker)
	case []PartitionSet:
		objects, err = c.exportSets(ctx, items)
	case []Job:
		objects, err = exportEach(items, func(j Job) (manifest.Object, error) { return declared("job", j.ID().String(), j.Job, true, j.Error) })
	case []Queue:
		objects, err = c.exportQueues(ctx, items)
	case []User:
		objects, err = c.exportUsers(ctx, items)
	case []Pool:
		objects, err = exportEach(items, func(p Pool) (manifest.Object, error) { return declared("pool", p.Name, p.Pool, p.Declared, p.Error) })
	case []Reservation:
		objects, err = exportEach(items, exportReservation)
	}
	if err != nil {
		return err
	}
	return manifest.Write(w, objects...)
}

func exportEach[T Listed](items []T, export func(T) (manifest.Object, error)) (objects []manifest.Object, err error) {
	objects = make([]manifest.Object, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		objects[i], err = export(items[i])
	}
	return objects, err
}

// declared fails for a damaged spec, so that no export is short of an object unawares.
func declared[S manifest.Spec](noun, name string, spec S, isDeclared bool, damage string) (none manifest.Object, _ error) {
	if damage != "" {
		return none, fmt.Errorf("%s %q: %s%s", noun, name, unusableSpec, damage)
	} else if !isDeclared {
		return manifest.Object{Comments: []string{noun + " " + name + " is only implied, and has no manifest"}}, nil
	}
	return manifest.ObjectOf(spec), nil
}

func exportWorker(w Worker) (manifest.Object, error) {
	if w.Gone {
		return manifest.Object{Comments: []string{"worker " + w.Name + " has gone"}}, nil
	}
	return manifest.ObjectOf(w.Worker), nil
}

func exportReservation(r Reservation) (manifest.Object, error) {
	if r.Spec == nil {
		return declared("reservation", r.ID().String(), model.Reservation{}, true, r.Error)
	}
	object := manifest.ObjectOf(*r.Spec)
	if r.State != model.Pending && r.Status.Refusal != nil {
		object.Comments = []string{"this request was refused, and applying it asks again"}
	}
	return object, nil
}

// exportQueues reads the specs again, since a list fills in what each queue inherits.
func (c *Client) exportQueues(ctx context.Context, queues []Queue) ([]manifest.Object, error) {
	specs, err := c.DeclaredQueues(ctx)
	if err != nil {
		return nil, err
	}
	return exportEach(queues, func(q Queue) (manifest.Object, error) {
		spec := specs.Declared(q.Name)
		if spec != nil {
			q.Queue = *spec
		}
		return declared("queue", q.Name, q.Queue, spec != nil, q.Error)
	})
}

// exportUsers does likewise.
func (c *Client) exportUsers(ctx context.Context, users []User) ([]manifest.Object, error) {
	found, err := c.read(ctx, folder(c.keys.Of(records.UserSpec)))
	if err != nil {
		return nil, err
	}
	stored := index(found)
	return exportEach(users, func(u User) (manifest.Object, error) {
		key := c.keys.Named(records.UserSpec, u.Name)
		spec, err := records.DecodeUser(c.keys.Parse(key), stored[key].Value)
		return declared("user", u.Name, spec, err == nil, u.Error)
	})
}

func (c *Client) exportSets(ctx context.Context, sets []PartitionSet) ([]manifest.Object, error) {
	reads := []clientv3.Op{folder(c.keys.Of(records.PartitionSpec)), folder(c.keys.Of(records.Pin))}
	if len(sets) == 1 {
		reads = []clientv3.Op{folder(c.keys.Pages(records.PartitionSpec, sets[0].Name)), folder(c.keys.Pages(records.Pin, sets[0].Name))}
	}
	found, err := c.read(ctx, reads...)
	if err != nil {
		return nil, err
	}
	besides := map[string][]string{}
	for _, r := range found {
		key, pin := c.keys.Parse(r.Key), records.PinRecord{}
		if key.Kind == records.Pin && records.Decode(r.Value, &pin) == nil {
			besides[key.Name] = append(besides[key.Name], fmt.Sprintf("pinned, and stays so: %q to %s", key.Partition, pin.Worker))
		} else if p, err := records.DecodePartition(key, r.Value); key.Kind == records.PartitionSpec && err == nil {
			text, _ := json.Marshal(p) // it has been read from JSON
			besides[key.Name] = append(besides[key.Name], "added singly, and stays: "+string(text))
		}
	}
	return exportEach(sets, func(s PartitionSet) (manifest.Object, error) {
		object, err := declared("partition set", s.Name, s.PartitionSet, true, s.Error)
		object.Comments = besides[s.Name]
		return object, err
	})
}
