#!/bin/sh
# Two workers each take a job if nobody has. The fix takes it with a create that fails if the file is there.
case $1 in
first | second)
  if [ "$VARIANT" = fixed ]; then set -C; fi
  if [ ! -e owner ] && (echo "$1" >owner) 2>/dev/null; then echo "$1" >>taken; fi
  exit 0
  ;;
esac
self=$(realpath "$0")
cd "$(mktemp -d)" || exit
"$self" first &
sleep 0.05
"$self" second
wait
echo "taken by $(wc -l <taken)"
[ "$(wc -l <taken)" = 1 ]
