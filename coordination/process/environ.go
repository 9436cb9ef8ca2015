//go:build unix

package process

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// describe gives the variables that tell a command of its assignment. They hold good until done is called.
func (s *Supervisor) describe(ctx context.Context, a *worker.Assignment) (environ []string, done func(), err error) {
	environ = []string{"COORD_WORKER=" + a.Worker, fmt.Sprint("COORD_TOKEN=", a.Token())}
	for _, name := range slices.Sorted(maps.Keys(a.Params)) {
		environ = append(environ, model.ParamVariable(name)+"="+a.Params[name])
	}
	if !a.IsTask() {
		own, err := s.describeReplica(a)
		return append(environ, own...), func() {}, err
	}
	peers, err := a.Peers(ctx)
	if err != nil {
		return nil, nil, err
	}
	ofPeers, done, err := s.peers.describe(peers, a.Group)
	return slices.Concat(environ, describeTask(a), ofPeers), done, err
}

func (s *Supervisor) describeReplica(a *worker.Assignment) ([]string, error) {
	environ := []string{
		"COORD_SET=" + a.Set,
		"COORD_PARTITION=" + a.Partition,
		fmt.Sprint("COORD_REPLICA=", a.Replica),
		fmt.Sprint("COORD_ROLE=", a.Role()),
	}
	if s.config.StateDir == nil {
		return environ, nil
	}
	folder, err := s.config.StateDir.prepare(a.Set, a.Partition)
	return append(environ, "COORD_STATE_DIR="+folder), err
}

func describeTask(a *worker.Assignment) []string {
	environ := []string{
		"COORD_JOB_USER=" + a.User,
		"COORD_JOB=" + a.Job,
		"COORD_GROUP=" + a.Group,
		fmt.Sprint("COORD_INDEX=", a.Index),
		fmt.Sprint("COORD_GROUP_SIZE=", a.GroupSize),
		fmt.Sprint("COORD_SLOT=", a.Slot),
		fmt.Sprint("COORD_ATTEMPT=", a.Attempt),
	}
	for _, name := range slices.Sorted(maps.Keys(a.Resources)) {
		environ = append(environ, "COORD_RESOURCE_"+model.VariableName(name)+"="+plainNumber(a.Resources[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Devices)) {
		environ = append(environ, model.DevicesVariable(name)+"="+strings.Join(a.Devices[name], ","))
	}
	return environ
}

// plainNumber has no suffix, so that a script can reckon with it.
func plainNumber(amount model.Amount) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%03d", amount/model.Unit, amount%model.Unit), "0"), ".")
}
