kind: PartitionSet
name: orders
partitions: 4
