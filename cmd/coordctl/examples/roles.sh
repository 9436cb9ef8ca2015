# Make accounts, and turn authentication on
coordctl roles operator=ana worker=w1,w2 --enable
# List them
coordctl roles
