coordctl version
# Print the version alone
coordctl version -o json | jq -r .version
