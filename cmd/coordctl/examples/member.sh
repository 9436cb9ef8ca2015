coordctl member list
# Add one, and print the command that starts it
coordctl member add c --peer-url https://c.example:2380 --client-url https://c.example:2379
