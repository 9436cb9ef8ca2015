#!/bin/sh
# Spreads files over workers, adds a worker, kills one, and runs a job. Needs coordinator and coordctl on the PATH.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
pids=

finish() {
	status=$?
	trap - EXIT
	for pid in $pids; do # workers first, while there is a coordinator to let them go
		if kill "$pid" 2>/dev/null; then wait "$pid" || true; fi
	done
	[ "$status" -eq 0 ] || tail -n 20 "$work"/*.log
	rm -rf "$work"
	exit "$status"
}
trap finish EXIT
trap 'exit 1' INT TERM

port=$((20000 + $$ % 5000 * 2))
export COORD_ENDPOINTS="http://127.0.0.1:$port" COORD_PREFIX=/demo/

start_worker() {
	coordctl worker --name "$1" --ttl 2s --wait-ready --follow-roles -- "$here/count.sh" "$here/texts" "$work/counts" 2>"$work/$1.log" &
	pids="$! $pids"
	coordctl wait worker "$1" --timeout 1m >/dev/null
}

# Prints the assignments, and what the workers have started since the last time.
show() {
	coordctl wait --timeout 1m >/dev/null
	coordctl get assignments
	echo
	coordctl get workers
	echo
	echo "$1: $(wc -l <"$work/counts/.starts" | tr -d ' ')"
	[ "$1" = Started ] || sort "$work/counts/.starts" | while read -r file _ worker; do echo "  $file to $worker"; done
	: >"$work/counts/.starts"
}

echo "== A coordinator and three workers; one partition for each file, with two replicas"
mkdir "$work/counts"
coordinator --data-dir "$work/data" --listen-client-urls "$COORD_ENDPOINTS" --listen-peer-urls "http://127.0.0.1:$((port + 1))" 2>"$work/coordinator.log" &
pids=$!
until grep -qs leading "$work/coordinator.log"; do
	kill -0 "$pids" # it has exited if the ports are taken
	sleep 0.05
done
start_worker w1
doomed=$!
start_worker w2
start_worker w3
{
	printf 'kind: PartitionSet\nname: texts\nreplicas: 2\npartitions:\n'
	for file in "$here"/texts/*; do echo "  - $(basename "$file")"; done
} | coordctl apply -f -
show Started

printf '\n== A fourth worker joins, and takes its share\n'
start_worker w4
show Moves

printf '\n== w1 is killed; when its lease expires, standbys take over and its replicas are made again\n'
kill -KILL "$doomed"
wait "$doomed" 2>/dev/null || true
pids=$(for pid in $pids; do [ "$pid" = "$doomed" ] || echo "$pid"; done)
while coordctl get worker w1 >/dev/null 2>&1; do sleep 0.1; done
show Moves

printf '\n== What the primaries have published\n'
cat "$work"/counts/*

printf '\n== A job: three tasks count a third of the files each, two at a time, and then one adds up\n'
mkdir "$work/totals"
coordctl worker --name batch --pool batch --capacity cpu=2 -- "$here/total.sh" "$here/texts" "$work/totals" 2>"$work/batch.log" &
pids="$! $pids"
coordctl apply -f - <<END
kind: Job
name: total
user: demo
groups:
  - {name: count, count: 3, pools: [batch], resources: {cpu: 1}}
  - {name: sum, pools: [batch], after: [count]}
END
coordctl wait job demo/total --timeout 1m
cat "$work/totals/total"
