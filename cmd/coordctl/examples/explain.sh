# Why a partition is where it is, and why it last moved
coordctl explain partition orders 7
# What a set or a job waits for, and which rules turn workers away
coordctl explain partitionset orders
coordctl explain job etl
coordctl explain task etl parse 0
# What a worker has, and what keeps more from it
coordctl explain worker w1
