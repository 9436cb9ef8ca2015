# Wait for the whole cluster, but not for ever
coordctl wait --timeout 2m
# Go on only if a job succeeds
coordctl wait job etl && echo done
