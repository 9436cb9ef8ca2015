kind: Queue
name: root.data
reservable:
  capacity: {cpu: 32, memory: 128Gi}
  step: 1m
