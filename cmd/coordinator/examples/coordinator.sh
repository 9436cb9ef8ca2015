# Run one, with its own etcd on loopback
coordinator --data-dir coordinator-data --http 127.0.0.1:8080
# Use an etcd that you already run
coordinator --name a --endpoints https://etcd.example:2379 --cacert ca.pem
