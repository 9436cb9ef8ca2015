#!/bin/sh
# Writes DIR/NAME.pem and DIR/NAME.key, good for a year, for the account NAME and for serving as each HOST.
# They are signed by the authority DIR/ca.pem, which is made the first time. Run it again to renew. Needs openssl.
set -eu
[ $# -ge 2 ] || { echo "usage: $0 DIR NAME [HOST...]" >&2; exit 2; }
dir=$1 name=$2
shift 2
case $name in ca | '' | *[!A-Za-z0-9._@-]*) echo "$0: $name cannot be a NAME" >&2; exit 2 ;; esac

names=
for host; do
	case $host in
	*:*) names="$names,IP:$host" ;;
	*[!0-9.]*) names="$names,DNS:$host" ;;
	*) names="$names,IP:$host" ;;
	esac
done

uses=clientAuth
[ -z "$names" ] || uses="clientAuth,serverAuth\\nsubjectAltName=${names#,}"

umask 077
mkdir -p "$dir"
cd "$dir"

# sign FILE COMMON-NAME EXTENSIONS OPTION...
sign() {
	file=$1 subject=$2 extensions=$3
	shift 3
	[ -e "$file.key" ] || openssl ecparam -name prime256v1 -genkey -noout -out "$file.key"
	openssl req -new -key "$file.key" -subj "/CN=$subject" -out "$file.csr"
	said=$(printf '%b' "$extensions" |
		openssl x509 -req -sha256 -in "$file.csr" -set_serial "0x$(openssl rand -hex 16)" -extfile /dev/stdin -out "$file.pem" "$@" 2>&1) ||
		{ echo "$said" >&2; exit 1; }
	rm "$file.csr"
}

[ -e ca.pem ] || sign ca "authority $(openssl rand -hex 4)" 'basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign\n' -signkey ca.key -days 3650
sign "$name" "$name" "keyUsage=critical,digitalSignature\nextendedKeyUsage=$uses\n" -CA ca.pem -CAkey ca.key -days 365
