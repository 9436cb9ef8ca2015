# See what a manifest would do to the live cluster
coordctl plan -f orders.yaml
# See what the loss of a zone, and of one more worker, would do
coordctl plan --without zone=a --without w7
# List every assignment of a cluster that is only in files
coordctl plan --offline --full -f workers.yaml jobs.yaml
