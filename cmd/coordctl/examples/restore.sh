coordctl restore cluster.backup
# Grant at once, as all the old workers have stopped
coordctl restore cluster.backup --wait 0s
