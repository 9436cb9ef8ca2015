package dashboard

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/coordinator/coordinator/internal/retry"
)

// An oracle answers the questions that need a planner. Loading one may take seconds, so it does that in the background,
// for one question at a time, with a rest after each. Pages show the last answer meanwhile.
type oracle struct {
	start     func(work func(context.Context))
	close     context.CancelFunc
	turn      chan struct{}
	questions map[string]*question
	waited    time.Duration
}

const (
	// A page waits this long for an answer, which is enough on a small cluster.
	answerPatience = 150 * time.Millisecond
	mostQuestions  = 32
	// An answer may speak of the time, so it is worked out again after this long, or after a hundred times what it took.
	answerLife = 5 * time.Second
)

type question struct {
	last *reply
	// next is nil unless a reply is on its way.
	next chan *reply
}

type reply struct {
	value   any
	err     error
	version int64
	asOf    time.Time
	took    time.Duration
}

// An answer is the last that there is to a question.
type answer[T any] struct {
	// Value is nil until there is one.
	Value *T
	Err   error
	// AsOf is set if the cluster has changed since, and that is more than a moment ago.
	AsOf time.Time
	// Command is set in place of all else if the cluster is too large for the question to be put on every visit.
	Command string
}

func newOracle(ctx context.Context) *oracle {
	ctx, cancel := context.WithCancel(ctx)
	return &oracle{start: func(work func(context.Context)) { go work(ctx) }, close: cancel, turn: make(chan struct{}, 1), questions: map[string]*question{}}
}

func (o *oracle) takeWaited() (waited time.Duration) {
	waited, o.waited = o.waited, 0
	return waited
}

// consult answers the question with some name, about some version of the cluster.
func consult[T any](o *oracle, name string, version int64, work func(context.Context) (T, error)) (a answer[T]) {
	q := o.question(name)
	if q == nil {
		return a
	}
	q.collect()
	if q.next == nil && (q.last == nil || q.last.version != version || time.Since(q.last.asOf) > max(answerLife, 100*q.last.took)) {
		q.next = o.ask(version, func(ctx context.Context) (any, error) { return work(ctx) })
		if q.last == nil || q.last.took < answerPatience {
			o.await(q)
		}
	}
	if q.last == nil {
		return a
	}
	if value, ok := q.last.value.(T); ok && q.last.err == nil {
		a.Value = &value
	}
	if a.Err = q.last.err; q.last.version != version && time.Since(q.last.asOf) > 3*time.Second {
		a.AsOf = q.last.asOf
	}
	return a
}

// question is nil while too many others are being asked.
func (o *oracle) question(name string) *question {
	if o.questions[name] == nil {
		if len(o.questions) >= mostQuestions {
			maps.DeleteFunc(o.questions, func(_ string, q *question) bool {
				q.collect()
				return q.next == nil
			})
		}
		if len(o.questions) >= mostQuestions {
			return nil
		}
		o.questions[name] = &question{}
	}
	return o.questions[name]
}

// collect takes a reply that has come.
func (q *question) collect() {
	if len(q.next) > 0 {
		q.last, q.next = <-q.next, nil
	}
}

func (o *oracle) await(q *question) {
	began := time.Now()
	select {
	case q.last = <-q.next:
		q.next = nil
	case <-time.After(answerPatience):
	}
	o.waited += time.Since(began)
}

func (o *oracle) ask(version int64, work func(context.Context) (any, error)) chan *reply {
	next, r := make(chan *reply, 1), &reply{version: version, asOf: time.Now()}
	o.start(func(ctx context.Context) {
		select {
		case o.turn <- struct{}{}:
			defer func() { <-o.turn }()
		case <-ctx.Done():
			return
		}
		began := time.Now()
		r.value, r.err = safely(ctx, work)
		r.took = time.Since(began)
		next <- r
		retry.Sleep(ctx, restFactor*r.took)
	})
	return next
}

// safely keeps a page's question from ending the process, which may be the leader.
func safely(ctx context.Context, work func(context.Context) (any, error)) (value any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the planner failed: %v", cause)
		}
	}()
	return work(ctx)
}
