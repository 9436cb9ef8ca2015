# Research runs wide jobs for hours, and the product team short ones that somebody waits for.
kind: Queue
name: root.research
weight: 2
users: [u1, u2, u3]
---
kind: Queue
name: root.product
min: {cpu: 16}
users: [u4, u5]
---
# u6 submits sweeps of many jobs at once.
kind: Queue
name: root.default
max: {cpu: 24}
