kind: Worker
name: w
count: 16
capacity: {cpu: 4, memory: 16Gi}
