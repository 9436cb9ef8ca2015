# See how the cluster is, and what it runs
coordctl status
coordctl get assignments
# Read about one command
coordctl help apply
