coordctl status
# Print the leader's name
coordctl status -o json | jq -r .leader
