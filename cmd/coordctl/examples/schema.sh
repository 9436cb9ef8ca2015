# Save it, and begin a manifest with the line that tells an editor of it
coordctl schema > manifest.schema.json
echo '# yaml-language-server: $schema=manifest.schema.json' > orders.yaml
