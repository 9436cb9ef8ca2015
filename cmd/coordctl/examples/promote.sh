# Let partition 7 start empty, now that its state is lost for good
coordctl promote orders 7
