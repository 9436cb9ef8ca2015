# Run a command for each assignment
coordctl worker --name w1 --label zone=a --capacity cpu=4 -- sh -c 'exec ./serve "$COORD_PARTITION"'
# Run nothing, and print each assignment as it comes and goes
coordctl worker --name w2
# Serve /metrics and the probes
coordctl worker --name w3 --http 127.0.0.1:8081
