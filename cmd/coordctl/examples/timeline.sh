coordctl timeline
# Draw the next two days of one queue
coordctl timeline root.data --for 48h
