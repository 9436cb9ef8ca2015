coordinator version
# Print the version alone
coordinator version -o json | jq -r .version
