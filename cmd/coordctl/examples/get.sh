coordctl get workers
# Follow one set's replicas as they move
coordctl get assignments orders --watch
# List the jobs beneath a queue, for a script
coordctl get jobs --queue root.data -o json
# Pick workers by their labels
coordctl get workers -l 'zone in (a,b),!spot'
# Save a set as a manifest
coordctl get partitionset orders -o yaml > orders.yaml
