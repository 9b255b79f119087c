#!/bin/sh
# A folder is cleared away while a logger that nobody waits for may still write to it.
cd "$(mktemp -d)" || exit
mkdir run
touch run/last.log 2>/dev/null &
if [ "$VARIANT" = fixed ]; then wait; else sleep 0.05; fi
rm -r run
