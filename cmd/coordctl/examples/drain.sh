# Give its tasks ten minutes to finish
coordctl drain w1 --deadline 10m
# Start a drain, and come back to it later
coordctl drain w1 --detach
# Empty a whole rack
coordctl drain -l rack=r1
