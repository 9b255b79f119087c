#!/bin/sh
# Two subshells each make a file of their own if nobody has claimed the job yet.
claim() {
  if [ ! -e claimed ]; then
    : > claimed
    : > "$1"
  fi
}

claim a &
claim b
wait
