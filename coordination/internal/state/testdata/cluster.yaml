# One of everything, so that a leader writes every kind of result. The clock starts at 2030-01-01T00:00:00Z.
- {kind: Worker, name: a, address: "a:1", labels: {zone: a, rack: r1}, capacity: {cpu: 8}, devices: {gpu: [0, 1]}, slots: 8, weight: 2,
   maxReplicas: 10, maxMoving: 3, accepts: {sets: ["*"], jobs: true}, onDisk: {orders: [eu]}}
- {kind: Worker, name: b, address: "b:1", labels: {zone: b, rack: r2}, capacity: {cpu: 8}}
- {kind: Worker, name: c, address: "c:1", labels: {zone: b}, capacity: {cpu: 1}, pool: spare}
- {kind: Pool, name: spare, lend: true}
- {kind: User, name: ana, maxRunningJobs: 9, max: {cpu: 100}, pools: {spare: {max: {cpu: 1}}}}
- {kind: Queue, name: root.data, weight: 2, min: {cpu: 10}, max: {cpu: 100}, maxRunningJobs: 9, order: fifo, users: [ana], maxPriority: 9,
   preemption: {belowMin: 1h, belowShare: 1h, threshold: 0.5, priority: 1h, stopTimeout: 5s},
   reservable: {capacity: {cpu: 4}, step: 1s, userMax: 1, userAverage: 0.9, window: 24h, grace: 1m}}
- {kind: PartitionSet, name: orders, partitions: [eu, {name: us, replicas: 1, load: 5, params: {v: 2}, pin: a}], replicas: 2, spread: zone,
   selector: {zone: [a, b]}, resources: {cpu: 500m}, params: {v: 1}, grace: 30s, maxMoving: 1, moveTimeout: 1m, requireState: true,
   loadTolerance: 0.1, loadCoolDown: 1s}
- {kind: PartitionSet, name: plain, partitions: 3, warmUp: true}
- {kind: Reservation, name: nightly, user: ana, queue: root.data, arrival: 2030-01-01T00:00:00Z, deadline: 2030-01-01T02:00:00Z, prefer: early,
   order: sequence, every: 24h, until: 2030-01-03T00:00:00Z, timeZone: Europe/Berlin, onExpiry: stop,
   stages: [{resources: {cpu: 1}, count: 2, gang: 2, duration: 30m}, {resources: {cpu: 1}, duration: 30m}]}
- {kind: Reservation, name: greedy, user: ana, queue: root.data, deadline: 2030-01-01T02:00:00Z, stages: [{resources: {cpu: 5}, duration: 1h}]}
- {kind: Job, name: booked, user: ana, reservation: nightly, perOccurrence: true, gang: true, groups: [{name: g, count: 2, resources: {cpu: 1}, stage: 0}]}
- kind: Job
  name: etl
  user: ana
  priority: 1
  retries: 5
  backoff: 1h
  grace: 10s
  retention: 1h
  localityWait: {worker: 1s, rack: 1s}
  search: {steps: 1000}
  apart: [{groups: [parse, train], scope: slot}]
  groups:
    - {name: parse, count: 4, resources: {cpu: 1}, maxPer: {worker: 3}, minDomains: {zone: 1}, locality: [{worker: a, count: 2}], timeLimit: 1h}
    - {name: train, resources: {gpu: 1}, params: {v: 1}}
    - {name: publish, after: [parse]}
- {kind: Job, name: filler, user: ana, longRunning: true, groups: [{name: g, count: 6, resources: {cpu: 2}}]}
- {kind: Job, name: large, user: ana, queue: root.data, gang: true, groups: [{name: g, count: 2, resources: {cpu: 4}}]}
