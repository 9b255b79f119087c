#!/usr/bin/env bash
# Gives each of two agents a branch of its own, side by side, as an orchestrator does.
set -eu

add_branch() {
  if [[ ${VARIANT:-buggy} == fixed ]]; then
    flock .git git branch --quiet --track "$1" main
  else
    git branch --quiet --track "$1" main
  fi
}

cd "$1"
add_branch review &
review=$!
add_branch tests
wait "$review"
