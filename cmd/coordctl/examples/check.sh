# Exits with 1 if a hard rule is broken
coordctl check
# For a script, with up to 1,000 breaches of each sort
coordctl check -o json
