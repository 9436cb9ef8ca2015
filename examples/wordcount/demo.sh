#!/usr/bin/env bash
# Spreads files over workers, adds a worker, kills one, and runs jobs in queues, one on a reservation.
# On a terminal it waits for the dashboard to be opened. Needs coordinator and coordctl on the PATH.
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

port=$((20000 + $$ % 4000 * 3))
page=127.0.0.1:$((port + 2))
export COORD_ENDPOINTS="http://127.0.0.1:$port" COORD_PREFIX=/demo/

# Waits for Enter, or for some seconds, if a person is there.
linger() {
	if [ -t 0 ] && [ -t 1 ]; then read -r -t "$1" -p "$2" || echo; fi
}

start_worker() {
	coordctl worker --name "$1" --label zone="$2" --ttl 2s --wait-ready --follow-roles -- "$here/count.sh" "$here/texts" "$work/counts" 2>"$work/$1.log" &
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

mkdir "$work/counts"
coordinator --name demo --http "$page" --data-dir "$work/data" --listen-client-urls "$COORD_ENDPOINTS" --listen-peer-urls "http://127.0.0.1:$((port + 1))" 2>"$work/coordinator.log" &
pids=$!
until grep -qs leading "$work/coordinator.log"; do
	kill -0 "$pids" # it has exited if the ports are taken
	sleep 0.05
done
echo "The dashboard is at http://$page/"
linger 30 "Open it to watch, and press Enter; or wait 30 s. "

printf '\n== Three workers; one partition for each file, with two replicas\n'
start_worker w1 a
doomed=$!
start_worker w2 b
start_worker w3 a
{
	printf 'kind: PartitionSet\nname: texts\nreplicas: 2\npartitions:\n'
	for file in "$here"/texts/*; do echo "  - $(basename "$file")"; done
} | coordctl apply -f -
show Started

printf '\n== A fourth worker joins, and takes its share\n'
start_worker w4 b
show Moves

printf '\n== w1 is killed; when its lease expires, standbys take over and its replicas are made again\n'
kill -KILL "$doomed"
wait "$doomed" 2>/dev/null || true
pids=$(for pid in $pids; do [ "$pid" = "$doomed" ] || echo "$pid"; done)
while coordctl get worker w1 >/dev/null 2>&1; do sleep 0.1; done
show Moves

printf '\n== What the primaries have published\n'
cat "$work"/counts/*

printf '\n== Two queues share a worker for jobs, and one of them takes a reservation\n'
mkdir "$work/totals"
coordctl worker --name batch --label zone=c --capacity cpu=4 --accept-set none --handover-timeout 100ms \
	-- "$here/total.sh" "$here/texts" "$work/totals" 2>"$work/batch.log" &
pids="$! $pids"
coordctl wait worker batch --timeout 1m >/dev/null
deadline=$(date -u -d '+3 hours' +%FT%TZ 2>/dev/null || date -u -v+3H +%FT%TZ) # GNU's date, or BSD's
coordctl apply -f - <<END
- {kind: Queue, name: root.reports, weight: 2, reservable: {capacity: {cpu: 4}}}
- {kind: Queue, name: root.indexing, max: {cpu: 2}}
- kind: Reservation
  name: totals
  user: demo
  queue: root.reports
  deadline: $deadline
  order: sequence
  stages:
    - {resources: {cpu: 1}, count: 3, duration: 1h}
    - {resources: {cpu: 1}, duration: 30m}
END
coordctl get reservations

printf '\n== A job that names the reservation: three tasks count a third of the files each, and then one adds up\n'
coordctl apply -f - <<END
kind: Job
name: total
user: demo
reservation: totals
groups:
  - {name: count, count: 3, resources: {cpu: 1}, stage: 0}
  - {name: sum, resources: {cpu: 1}, stage: 1, after: [count]}
END
coordctl wait job demo/total --timeout 1m
cat "$work/totals/total"

printf '\n== A job that asks for more than its queue may have is told why it waits\n'
coordctl apply -f - <<END
{kind: Job, name: index, user: demo, queue: root.indexing, longRunning: true, groups: [{name: index, count: 3, resources: {cpu: 1}}]}
END
coordctl wait --timeout 1m >/dev/null
coordctl get jobs
echo
coordctl get queues

printf '\nThe dashboard is at http://%s/ until the demo ends.\n' "$page"
printf 'In another shell, try:\n  export COORD_ENDPOINTS=%s COORD_PREFIX=%s\n  %q explain job demo/index\n' "$COORD_ENDPOINTS" "$COORD_PREFIX" "$(command -v coordctl)"
linger 600 "Press Enter to end it; or it ends in 10 minutes. "
