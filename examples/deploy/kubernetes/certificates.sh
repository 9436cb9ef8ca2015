#!/bin/sh
# Makes, or renews, the certificates that kustomization.yaml turns into Secrets. They are in the folder tls beside it.
set -eu
cd "$(dirname "$0")"

# Members check that a peer calls from one of these. Loopback is for kubectl port-forward.
../certificate.sh tls coordinator coordinator-0.coordinator coordinator-1.coordinator coordinator-2.coordinator localhost 127.0.0.1
../certificate.sh tls root
../certificate.sh tls ops
# Workers serve their metrics under their fleet's name.
../certificate.sh tls store store
../certificate.sh tls batch batch

# The dashboard and metrics have an authority of their own, or any worker's key would open them.
../certificate.sh tls/viewers viewer
