# Stands in for real workers:
#   coordctl plan --offline -f examples/nightly/*.yaml --timeline
kind: Worker
name: w
count: 8
capacity: {cpu: 4, memory: 16Gi}
