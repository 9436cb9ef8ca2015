#!/bin/sh
# One replica of one partition: keeps the word count of the file that the partition is named after.
# Only the primary publishes it.
set -eu
text="$1/$COORD_PARTITION" result="$2/$COORD_PARTITION"

trap exit TERM
echo "$COORD_PARTITION $COORD_ROLE $COORD_WORKER" >>"$2/.starts"
words=$(wc -w <"$text")
role=$COORD_ROLE token=$COORD_TOKEN

publish() {
	if [ "$role" = primary ]; then
		printf '%-14s %3d words, by %s under token %s\n' "$COORD_PARTITION" "$words" "$COORD_WORKER" "$token" >"$result"
	fi
}

publish
echo ready >&3
while read -r role token <&3; do
	publish
	echo ack >&3
done
