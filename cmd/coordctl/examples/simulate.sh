# Replay a log with jobs arriving twice as fast, and draw charts
coordctl simulate jobs.swf -f cluster.yaml --speed 2 --html report.html
