coordctl explain partitionset orders
coordctl explain job etl
