package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/swf"
	"github.com/coordinator/coordinator/scheduling"
)

// UnknownUser has the jobs whose user the log does not know.
const UnknownUser = "unknown"

// A Field of a log's records can choose their queues. Its values are known by tags: user 7 is u7, group 7 is g7, and queue 7 is q7.
type Field string

// The fields.
const (
	ByUser  Field = "user"
	ByGroup Field = "group"
	ByQueue Field = "queue"
)

// Fields lists them, in the order in which Routing.Send looks at them.
var Fields = []Field{ByUser, ByGroup, ByQueue}

// tag is empty if the value is unknown, or the field is none.
func (f Field) tag(r *swf.Record) string {
	var value int64 = swf.Unknown
	switch f {
	case ByUser:
		value = r.User
	case ByGroup:
		value = r.Group
	case ByQueue:
		value = r.Queue
	}
	if value == swf.Unknown {
		return ""
	}
	return string(f[:1]) + strconv.FormatInt(value, 10)
}

// Routing says whose a log's jobs are, and which queues they go to. A job that neither Send nor By places goes to
// the deepest queue that lists its user, or else to the default queue.
type Routing struct {
	// Names gives users names in place of their tags.
	Names map[string]string
	// Send gives the queue for a tag.
	Send map[string]string
	// By sends a job to the deepest queue whose name ends in its tag, or its user's name. One that is missing is made under the root.
	By Field
}

type router struct {
	Routing
	queues *model.Queues
	// The deepest queue that lists each user, and with each last part of a name.
	byUser, byLastPart map[string]string
	made               []model.Queue
}

func queuesOf(cluster scheduling.Proposal) *model.Queues {
	queues := &model.Queues{}
	for _, q := range cluster.Queues {
		queues.Put(q)
	}
	return queues
}

func newRouter(routing Routing, cluster scheduling.Proposal, records []swf.Record) (*router, error) {
	r := &router{Routing: routing, queues: queuesOf(cluster), byUser: map[string]string{}, byLastPart: map[string]string{}}
	offer := func(deepest map[string]string, key, queue string) {
		if strings.Count(queue, ".") > strings.Count(deepest[key], ".") {
			deepest[key] = queue
		}
	}
	for _, name := range r.queues.Names() {
		offer(r.byLastPart, strings.TrimPrefix(name, model.ParentQueue(name)+"."), name)
		if q := r.queues.Declared(name); q != nil && !r.queues.Resolved(name).Closed {
			for _, user := range q.Users {
				offer(r.byUser, user, name)
			}
		}
	}
	return r, cmp.Or(
		checkTags("rename", r.Names, records, model.ValidateName, ByUser),
		checkTags("send", r.Send, records, r.queues.Find, Fields...),
	)
}

// checkTags takes a tag that no job has for a slip, which would otherwise pass unseen.
func checkTags(action string, byTag map[string]string, records []swf.Record, checkValue func(string) error, fields ...Field) error {
	unseen := maps.Clone(byTag)
	for i := 0; i < len(records) && len(unseen) > 0; i++ {
		for _, f := range fields {
			delete(unseen, f.tag(&records[i]))
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		if _, missing := unseen[tag]; missing || tag == "" {
			return fmt.Errorf("%s %.32q: no job in the log has that; user 7 is u7, group 7 is g7, and queue 7 is q7", action, tag)
		} else if err := checkValue(byTag[tag]); err != nil {
			return fmt.Errorf("%s %s: %w", action, tag, err)
		}
	}
	return nil
}

func (r *router) route(record *swf.Record) (user, queue string) {
	user = cmp.Or(r.Names[ByUser.tag(record)], ByUser.tag(record), UnknownUser)
	for _, f := range Fields {
		if queue := r.Send[f.tag(record)]; queue != "" {
			return user, queue
		}
	}
	tag := r.By.tag(record)
	if tag == "" {
		return user, cmp.Or(r.byUser[user], model.DefaultQueue)
	}
	part := strings.ReplaceAll(cmp.Or(r.Names[tag], tag), ".", "-") // a dot would make a subtree of a name
	if r.byLastPart[part] == "" {
		made := model.Queue{Name: model.RootQueue + "." + part}
		r.queues.Put(made)
		r.byLastPart[part], r.made = made.Name, append(r.made, made)
	}
	return user, r.byLastPart[part]
}
