#!/bin/sh
# One task of a job: those of the group count take every nth file each, and the one of sum adds up their results.
set -eu
texts=$1 results=$2

case $COORD_GROUP in
count)
	i=0
	for file in "$texts"/*; do
		[ $((i % COORD_GROUP_SIZE)) -ne "$COORD_INDEX" ] || cat "$file"
		i=$((i + 1))
	done | wc -w >"$results/part-$COORD_INDEX"
	;;
sum)
	awk '{ words += $1 } END { print words, "words in all" }' "$results"/part-* >"$results/total"
	;;
index) # stands for a service
	exec sleep 86400
	;;
esac
