// Package jobs takes jobs' tasks from submission to their end: it grants them where package place says,
// follows workers' reports, retries, and says what to store so that another leader can go on.
//
// A Book is told of each change. Advance and then Cycle act on them, at a cost that follows the change.
package jobs

import (
	"iter"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
	"github.com/coordinator/coordinator/scheduling/check"
	"github.com/coordinator/coordinator/scheduling/internal/paging"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A Fleet answers for what a book does not know of workers.
type Fleet interface {
	Restriction(worker string) model.Restriction
	// Doubt is how long an incarnation whose lease has gone may not know it.
	Doubt(worker string, incarnation model.Incarnation) model.Duration
	// Replicas is what those that a worker has now take of it. Every placement is checked against that.
	Replicas(worker string) model.Resources
}

// A Book holds the jobs and their tasks between cycles. It is not safe for concurrent use.
type Book struct {
	cluster *place.Cluster
	checker *check.Tasks
	jobs    map[model.JobID]*job
	open    int // jobs that have a spec, and have not ended
	tasks   int // that are held
	fleet   Fleet
	roster
	line
	claimants
	keeper
	borders
	appeals  appeals
	events   events
	grudging map[*job]bool // have made comebacks
	unmoved  map[*job]bool // ask for a queue that does not admit them
	// leaving are the tasks that have been withdrawn.
	leaving map[*task]bool
	// resuming have a stored claim or promise.
	resuming []*job
	timers   timers

	now   time.Time
	token model.Token
	// planning skips every wait, to find where the cluster would settle.
	planning bool

	// What the next cycle has to look at.
	ending      []*task
	castOff     []*task // adrift, with no timer yet
	stranded    []*job  // likewise
	evacuating  []*job
	dirtyJobs   []*job
	dirtyBlocks []*block
	dirtyPages  paging.Changes[*host, *task]
	result      Result
	unsettled   int // jobs

	reports int // counts them
	judged  []check.Task
}

// New returns an empty book, whose jobs draw on some reservations.
func New(fleet Fleet, reservations *reservation.Book) *Book {
	return &Book{
		cluster: place.New(), checker: check.NewTasks(), jobs: map[model.JobID]*job{}, claimants: claimants{voided: map[string]time.Time{}},
		grudging: map[*job]bool{}, leaving: map[*task]bool{}, unmoved: map[*job]bool{},
		borders: borders{naming: map[string]map[*job]bool{}, unvetted: map[*job]bool{}},
		fleet:   fleet, roster: roster{hosts: map[string]*host{}}, result: newResult(), keeper: newKeeper(reservations),
	}
}

// A Result is what one cycle decided. It is to be written in the order of its fields, and a nil value deleted after the pages.
// Any part of one field is then safe, given all of those before it.
type Result struct {
	Progress map[model.BlockID]*model.Progress
	Peers    map[model.BlockID]*model.Peers
	Statuses map[model.JobID]*model.JobStatus
	// Pages have changed, and Paged says whether any has. One without grants is to be deleted.
	// They must be read before the book is next called, and each is valid only until the next is read.
	Pages iter.Seq[model.TaskPage]
	Paged bool
	// Updates are the statuses that no grant rests on. They may be written later, unless newer ones have been.
	Updates map[model.JobID]*model.JobStatus
	// Shortfalls have changed, by queue. Nothing rests on them. One that is empty is to be deleted.
	Shortfalls map[string][]model.Shortfall
	// Decisions tell of the tasks that were preempted, or are to be tried again.
	Decisions []model.Decision
	// Expired jobs have been kept for their retention. Their specs are to be deleted.
	Expired []model.JobID
	// Recurring jobs are to be run again, for another occurrence of their reservation: their specs are to be given a new Rerun.
	Recurring []model.JobID
	// Search, unless nil, is to be run beside the cycles, and its answer given to Take.
	Search *place.Search
	// Moot says that the last Search may be stopped. Its answer is still to be given to Take.
	Moot bool
	// Refused are placements that the checker would not admit, each a fault in a solver. Their jobs are set aside for a while.
	Refused []error
	// Settled means that every job is.
	Settled bool
	// Wake, unless zero, is when to run a cycle even if nothing changes.
	Wake time.Time
}

func newResult() Result {
	return Result{
		Progress: map[model.BlockID]*model.Progress{}, Peers: map[model.BlockID]*model.Peers{},
		Statuses: map[model.JobID]*model.JobStatus{}, Updates: map[model.JobID]*model.JobStatus{},
	}
}

// Advance acts on the time, and frees the room of the attempts that have ended, so that replicas can have it first.
func (b *Book) Advance(now time.Time) {
	b.now = now
	b.noteEvents()
	for _, t := range lists.Take(&b.castOff) {
		b.awaitReturn(t)
	}
	for _, j := range lists.Take(&b.stranded) {
		b.awaitStranded(j)
	}
	b.timers.ring(now)
	for _, t := range lists.Take(&b.ending) {
		b.end(t)
	}
}

// Cycle follows Advance. It grants and withdraws under a token that is above all earlier ones.
func (b *Book) Cycle(token model.Token) Result {
	b.token = token
	b.reviewAll()
	b.place()
	b.flushStatuses()
	b.refreshReasons()
	b.flushBlocks()
	result := b.result
	result.Shortfalls = b.cluster.Queues.TakeShortfalls()
	result.Paged, result.Pages = len(b.dirtyPages) > 0, b.flushPages()
	result.Settled, result.Wake = b.unsettled == 0, b.timers.next()
	if b.mayLiftLimits() {
		result.Settled, result.Wake = false, b.now
	}
	b.result = newResult()
	return result
}

func (b *Book) reviewAll() {
	for _, h := range lists.Take(&b.dirtyHosts) {
		b.reviewHost(h)
	}
	for _, j := range b.dirtyJobs {
		b.review(j)
	}
	b.vetRules()
}

// Lend lets a pool's idle room go to jobs that did not ask for it, or stops that.
func (b *Book) Lend(pool string, lends bool) {
	b.cluster.Lend(pool, lends)
	b.checker.Lend(pool, lends)
	b.stir()
}

// Open counts the jobs that have not ended.
func (b *Book) Open() int { return b.open }
