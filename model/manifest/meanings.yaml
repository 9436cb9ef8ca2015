# The descriptions in the JSON Schema. A bare name stands for each field of that name that has no entry of its own.
kind: What the document describes.
name: "Letters, digits and . _ - : @, starting with a letter or digit."
user: Its owner. The default is whoever applies it.
resources: "What each takes of its worker's capacity, such as {cpu: 500m, memory: 1Gi}."
selector: Labels that a worker must have. A list of values means any of them.
params: Text for the handler. A command gets it as COORD_PARAM_*.
pools: The pools that it may run in. The default is [default].
groups: "Each is group, job/group or user/job/group."
scope: What they must or must not share. It is slot, worker (the default) or a label.
min: What it is guaranteed when it asks.
max: The most that it may have.

PartitionSet: Long-lived partitions, each with one primary and any standbys, kept balanced over workers.
PartitionSet.partitions: A count, for partitions named from 0; or a list of names or of partitions.
PartitionSet.partitions.name: Any text without control characters.
PartitionSet.partitions.replicas: Overrides the set's.
PartitionSet.partitions.load: What each replica weighs until its handler reports. The default is 1.
PartitionSet.partitions.params: Laid over the set's.
PartitionSet.partitions.pin: A worker that has the primary whenever it can.
PartitionSet.replicas: Of each partition, counting the primary. The default is 1.
PartitionSet.pool: Only workers of this pool are used.
PartitionSet.spread: A label over whose values each partition's replicas are as even as can be.
PartitionSet.grace: How long a vanished worker's replicas wait for it. The default is 0s.
PartitionSet.maxMoving: Voluntary moves and restarts under way at once. The default is a tenth of the replicas.
PartitionSet.moveTimeout: How long a move's target has to become ready.
PartitionSet.warmUp: Move a partition of one replica by way of a standby.
PartitionSet.keepServing: Handlers run on while etcd is unreachable, so a partition may have two primaries.
PartitionSet.requireState: Promote only a replica that is ready, or whose worker has the partition on disk.
PartitionSet.loadTolerance: How far a worker's load may be from its share, as a fraction, before anything moves.
PartitionSet.loadCoolDown: The least time between two looks at reported loads.

Job: Groups of tasks that need resources and obey placement rules.
Job.queue: The default is its reservation's queue, or else root.default.
Job.priority: Within its queue the higher goes first, and may preempt the lower.
Job.gang: Start every task that is due, or none.
Job.policy: The order in which workers are tried. The default is pack for tasks that need resources.
Job.apart: Rules that keep groups from sharing a scope. Only a group that is named twice is apart from itself.
Job.together: Rules that keep all the tasks of some groups in one value of a scope.
Job.longRunning: Start each task again whenever it ends.
Job.retries: How often a task may fail and be run again.
Job.backoff: The pause after a task's first failure. It doubles with each.
Job.grace: How long tasks run on without etcd.
Job.retention: How long the job is kept once it has ended.
Job.localityWait: How long tasks wait for the places that they ask for.
Job.localityWait.worker: How long they wait for their worker.
Job.localityWait.rack: How long they then wait for their rack.
Job.search: Limits on a search for a placement.
Job.search.steps: The most steps that it may take.
Job.search.time: The most time that it may take.
Job.reservation: One of its user's, on whose bookings it draws.
Job.perOccurrence: Run once for each occurrence of the reservation.
Job.groups: Its tasks, in groups that are alike.
Job.groups.count: Its tasks. The default is 1.
Job.groups.maxPer: "The most tasks in each value of a scope, such as {worker: 10, rack: 100}."
Job.groups.minDomains: "The fewest values of a scope that it must use, such as {zone: 2}."
Job.groups.prefer: Workers, or host labels, to try first.
Job.groups.avoid: Workers, or host labels, to try last.
Job.groups.locality: Asks for some of its tasks to run on a worker, or in a rack.
Job.groups.locality.worker: The worker to run on.
Job.groups.locality.rack: The rack to run in.
Job.groups.locality.count: How many tasks. The default is 1.
Job.groups.locality.strict: Wait for that place for ever.
Job.groups.timeLimit: How long an attempt may run before it is stopped and has failed.
Job.groups.after: Groups that must succeed before it starts.
Job.groups.stage: The stage of the job's reservation that it draws on, from 0.

Queue: A node of the tree that shares the cluster out among jobs.
Queue.name: A path from root, with dots. Its parents are implied.
Queue.weight: Its share among its siblings. The default is 1.
Queue.pools: The min and max for each pool but the default.
Queue.maxRunningJobs: Over its whole subtree. 0 lets none start.
Queue.order: Among its jobs of one priority. The default is drf.
Queue.users: Who may submit; * means anyone. It is inherited.
Queue.maxPriority: The highest priority that its jobs may have. It is inherited.
Queue.closed: Keep new jobs out. If this is left out, the queue stays as it is.
Queue.preemption: When it takes capacity back. Each field is inherited.
Queue.preemption.belowMin: How long it is short of its min before it preempts, or never.
Queue.preemption.belowShare: How long it is under threshold times its fair share before it preempts, or never.
Queue.preemption.threshold: From 0 to 1.
Queue.preemption.priority: How long a job waits before it preempts a lower priority in the queue, or never.
Queue.preemption.stopTimeout: How long its own tasks have to stop when they are preempted.
Queue.reservable: Makes it take reservations.
Queue.reservable.capacity: The most that may be booked in it at an instant.
Queue.reservable.step: Bookings start on a multiple of this, and last a multiple of it.
Queue.reservable.userMax: A user's share of the capacity at any instant, from 0 to 1.
Queue.reservable.userAverage: A user's average share over any window, from 0 to 1.
Queue.reservable.window: The time over which userAverage is taken.
Queue.reservable.grace: How long capacity may be missing before bookings are moved or dropped.

User: Limits on one user's jobs, over all queues.
User.name: A user's name, or * for the limits that others leave out.
User.maxRunningJobs: Over all queues. 0 lets none start.
User.pools: The max for each pool but the default.

Reservation: Capacity booked in a queue ahead of time, so that work meets a deadline.
Reservation.queue: One that is reservable.
Reservation.arrival: No booking starts before then. The default is at once.
Reservation.deadline: Every booking ends by then, such as 2030-01-11T06:00:00Z.
Reservation.order: Book all the stages (the default), any one, each in sequence, or in sequence with noGap.
Reservation.prefer: The end of the window to book toward. The default is late.
Reservation.every: Repeats the window.
Reservation.until: The last occurrence is the last that arrives before then.
Reservation.timeZone: Whole days of every keep the wall-clock time there, such as Europe/Berlin.
Reservation.onExpiry: Jobs that outlast the bookings move to the queue's ordinary share (the default), or stop.
Reservation.stages: What is to be booked.
Reservation.stages.count: Its tasks, a whole number of gangs. The default is 1.
Reservation.stages.gang: How many start together. The default is 1.
Reservation.stages.duration: Of each task.

Pool: A part of the workers, kept for those who ask for it.
Pool.lend: Offer idle room to jobs that did not ask for this pool.

Worker: A worker, for coordctl plan and coordctl worker -f. Real workers register themselves.
Worker.count: For plans, so many alike, named NAME-0 and on.
Worker.address: Where clients reach it.
Worker.labels: "What selectors and rules go by, such as {zone: a}."
Worker.pool: The pool that it is in.
Worker.capacity: It has none of a resource that it does not list.
Worker.devices: "Ids to hand to tasks, by resource, such as {gpu: [0, 1]}."
Worker.slots: How many it has for tasks. A slot serves one job.
Worker.weight: Its share of each set. The default is 1.
Worker.maxReplicas: Over all sets. 0 means none.
Worker.maxMoving: Replicas on their way to it at once.
Worker.accepts: What it takes. The default is everything.
Worker.accepts.sets: Names, in which * stands for any text. An empty list accepts no set.
Worker.accepts.jobs: Whether it takes tasks.
Worker.onDisk: The partitions whose state it has, by set.
Worker.cordoned: Keep new work off it.
Worker.draining: Move its work away.

Assignments: What runs now, for coordctl plan --offline.
Assignments.items: Replicas and tasks, as coordctl get assignments prints them.
Assignments.items.worker: The worker that has it.
Assignments.items.set: A replica's set.
Assignments.items.partition: A replica's partition.
Assignments.items.replica: Its number among the partition's replicas.
Assignments.items.role: The default is standby.
Assignments.items.job: A task's job.
Assignments.items.group: A task's group.
Assignments.items.index: Its number in the group.
Assignments.items.slot: The worker's slot that it is in.
Assignments.items.devices: The ids that it has, by resource.
