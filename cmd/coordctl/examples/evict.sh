# Take all from a worker that hangs, and keep it empty if it comes back
coordctl cordon w1
coordctl evict w1
