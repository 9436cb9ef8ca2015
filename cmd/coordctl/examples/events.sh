coordctl events --since 10m
# What has happened to one worker, and because of it
coordctl events worker w7
# Follow one job
coordctl events job etl --watch
# Ship every event elsewhere, going on from the last that was shipped
coordctl events --watch --after 1200 -o json
