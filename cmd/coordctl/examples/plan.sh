# See what a manifest would do to the live cluster
coordctl plan -f orders.yaml
# Plan for a cluster that is only in files
coordctl plan --offline -f workers.yaml jobs.yaml
