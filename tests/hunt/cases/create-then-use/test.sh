#!/bin/sh
# A test starts its set-up in the background, and sleeps in place of waiting for it.
cd "$(mktemp -d)" || exit
mkdir cache &
if [ "$VARIANT" = fixed ]; then wait; else sleep 0.05; fi
touch cache/entry
