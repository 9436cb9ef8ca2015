kind: Worker
name: w
address: 10.0.0.7:9000
labels: {zone: a, tier: cache}
pool: gpu
capacity: {memory: 4Gi}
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
