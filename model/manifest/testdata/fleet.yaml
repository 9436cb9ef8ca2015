kind: Worker
name: w
address: 10.0.0.7:9000
labels: {zone: a, tier: cache}
pool: gpu
capacity: {memory: 4Gi}
devices: {gpu: [0, GPU-b]}
slots: 16
weight: 2.5
maxReplicas: 100
maxMoving: 4
accepts: {sets: [orders, "tenant-*"], jobs: false}
onDisk:
  orders: [eu, 007]
cordoned: true
draining: true
---
kind: PartitionSet
name: orders
partitions:
  - eu
  - name: us
    replicas: 2
    load: 5.5
    params: {shard: 2}
    pin: w
replicas: 3
selector: {tier: cache, zone: [a, 1]}
pool: gpu
spread: zone
resources: {memory: 1Gi}
params: {schema: v2, fast: true, rate: 1.50}
grace: 30s
maxMoving: 10
moveTimeout: 1h30m
warmUp: true
keepServing: true
requireState: true
loadTolerance: 0.1
loadCoolDown: 2m
---
kind: Job
name: etl
user: ana
queue: root.data
reservation: nightly
perOccurrence: true
priority: -3
gang: true
policy: spread
retries: 0
backoff: 5s
grace: 1m
retention: 1h
localityWait: {worker: 0s, rack: 10s}
search: {steps: 5000000000, time: 2s}
groups:
  - name: fetch
  - name: parse
    count: 300
    resources: {cpu: 100m}
    selector: {disk: ssd}
    pools: [default, gpu]
    maxPer: {worker: 10, rack: 100}
    minDomains: {zone: 2}
    prefer: [w-1]
    avoid: w-2
    locality: [{worker: w-3}, {rack: r1, count: 5, strict: true}]
    params: {input: s3://bucket/day-1}
    timeLimit: 2h
    after: [fetch]
    stage: 1
apart:
  - {groups: [parse, fetch], scope: slot}
  - groups: [parse, web/front, bo/web/front]
together:
  - {groups: [parse, fetch], scope: zone}
---
kind: Pool
name: gpu
lend: true
---
kind: Queue
name: root.data
reservable: {capacity: {cpu: 100}, step: 1m, userMax: 0.5, userAverage: 0.25, window: 1h, grace: 5m}
weight: 2.5
min: {cpu: 10}
max: {cpu: 100, memory: 1Gi}
pools:
  gpu: {min: {gpu: 8}, max: {gpu: 16}}
maxRunningJobs: 0
order: fifo
users: [ana, "*"]
maxPriority: -1
preemption: {belowMin: 0s, belowShare: never, threshold: 0.8, priority: 1m, stopTimeout: 30s}
closed: true
---
kind: User
name: "*"
maxRunningJobs: 3
max: {cpu: 20}
pools:
  gpu: {max: {gpu: 0}}
