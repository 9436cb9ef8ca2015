coordctl cordon w1
