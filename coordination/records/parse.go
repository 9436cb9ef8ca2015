package records

import (
	"strconv"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// A Key is a parsed key.
type Key struct {
	Kind Kind
	// Name is the set's, worker's, pool's, queue's, user's, job's or reservation's.
	Name        string
	Page        int
	Partition   string
	User, Group string
}

// PartitionID names the partition of a PerPartition key.
func (k Key) PartitionID() model.PartitionID {
	return model.PartitionID{Set: k.Name, Partition: k.Partition}
}

// JobID names the job of a key that has one.
func (k Key) JobID() model.JobID { return model.JobID{User: k.User, Name: k.Name} }

// ReservationID names the reservation of a key that has one.
func (k Key) ReservationID() model.ReservationID { return model.ReservationID(k.JobID()) }

// BlockID names the block of a Progress or Peers key.
func (k Key) BlockID() model.BlockID {
	return model.BlockID{GroupID: model.GroupID{JobID: k.JobID(), Group: k.Group}, Number: k.Page}
}

// PageID names a page of grants, or of the report that answers it.
func (k Key) PageID() model.PageID { return model.PageID{Worker: k.Name, Number: k.Page} }

// Parse returns a key of kind Unknown for one that is not in the layout.
func (k Keys) Parse(key string) Key {
	path, ours := strings.CutPrefix(key, k.prefix)
	for kind := Candidate; ours && int(kind) < len(paths); kind++ {
		name, found := strings.CutPrefix(path, paths[kind])
		if found && (name == "" || strings.HasSuffix(paths[kind], "/")) {
			return parseName(kind, name)
		}
	}
	return Key{}
}

var forTasks = map[Kind]Kind{GrantPage: TaskPage, ReportPage: TaskReport}

func parseName(kind Kind, path string) Key {
	key, valid := Key{Kind: kind}, true
	// name takes the next part of the path, which must go on after it.
	name := func() (next string) {
		next, path, _ = strings.Cut(path, "/")
		valid = valid && model.ValidateName(next) == nil
		return next
	}
	switch kind {
	case PartitionSpec, Pin, Promotion:
		key.Name = name()
		key.Partition = path
		valid = valid && model.ValidatePartitionName(path) == nil
	case Progress, Peers:
		key.User, key.Name, key.Group = name(), name(), name()
		valid = valid && key.parsePage(path)
	case GrantPage, ReportPage, RoutePage:
		key.Name = name()
		if kind == GrantPage && path == welcomeName {
			key.Kind = Welcome
			break
		}
		if page, ofTasks := strings.CutPrefix(path, tasksFolder); ofTasks && kind != RoutePage {
			key.Kind, path = forTasks[kind], page
		}
		valid = valid && key.parsePage(path)
	case EventPage:
		key.Name, valid = path, key.parsePage(path) && key.Page < EventPages
	case QueueSpec, AcceptedQueue, Shortfalls:
		key.Name, valid = path, model.ValidateQueueName(path) == nil
	case UserSpec, AcceptedUser:
		key.Name, valid = path, path == model.AnyUser || model.ValidateName(path) == nil
	case JobSpec, AcceptedJob, JobStatus, ReservationSpec, ReservationStatus:
		key.User = name()
		fallthrough
	default:
		key.Name = path
		valid = valid && (!strings.HasSuffix(paths[kind], "/") || model.ValidateName(path) == nil)
	}
	if !valid {
		return Key{}
	}
	return key
}

func (k *Key) parsePage(page string) bool {
	k.Page, _ = strconv.Atoi(page)
	return strconv.Itoa(k.Page) == page && k.Page >= 0 && k.Page < maxPages
}
