coordctl delete partitionset orders
# Delete another user's job
coordctl delete job ana/etl
