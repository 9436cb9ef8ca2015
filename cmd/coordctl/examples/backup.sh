coordctl backup cluster.backup
coordctl backup - | gzip > cluster.backup.gz
