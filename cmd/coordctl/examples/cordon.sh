coordctl cordon w1
# Keep new work out of a zone
coordctl cordon -l zone=a
