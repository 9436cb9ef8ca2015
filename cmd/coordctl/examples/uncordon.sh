coordctl uncordon w1
