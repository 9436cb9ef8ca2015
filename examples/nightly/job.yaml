# Runs once a night, in the reservation's queue. It starts at 22:00 if there is room, and on its bookings at the latest.
kind: Job
name: pipeline
user: ana
reservation: nightly
perOccurrence: true
groups:
  - {name: extract, stage: 0, count: 24, resources: {cpu: 1, memory: 2Gi}}
  - {name: train, stage: 1, count: 4, resources: {cpu: 4, memory: 8Gi}, after: [extract]}
  - {name: publish, stage: 2, resources: {cpu: 1, memory: 1Gi}, after: [train]}
