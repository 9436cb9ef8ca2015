# Create or change all that some files describe
coordctl apply -f queues.yaml jobs.yaml
# Read standard input
echo '{kind: PartitionSet, name: orders, partitions: 4}' | coordctl apply -f -
