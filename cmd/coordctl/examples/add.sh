coordctl add partition tenants acme globex
# Add one with settings of its own
coordctl add partition tenants initech --replicas 3 --param plan=gold
