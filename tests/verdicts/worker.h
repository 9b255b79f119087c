#pragma once

#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {

/// A test that starts a worker, does whatever `$THEN` says, and reads the worker's result.
class WithWorker : public Sandbox {
 protected:
  WithWorker() {
    write("test.sh", R"sh(#!/bin/bash
runs=$(($(cat runs 2>/dev/null) + 1)); echo $runs > runs
cd "$MISCUE_TMP"
# poll PAUSE MILLISECONDS
poll() {
  local end=$((${EPOCHREALTIME/[.,]} + $2 * 1000))
  until [[ -e result ]]; do ((${EPOCHREALTIME/[.,]} < end)) || return 1; sleep "$1"; done
}
eval "${WORKER:-mkdir result}" &
eval "$THEN"
env test -e result || { echo no result yet >&2; eval "$AT_END"; exit 1; }
eval "$AT_END"
)sh");
    write("race.yaml", R"(
run: ./test.sh
points:
  makes: {call: mkdir, path: result}
  reads: {call: stat, path: result, process: test -e result}
order: [makes.reached, reads, makes]
bug: {shows: {stderr: no result yet}}
)");
  }

  Outcome run_with(const std::string& then, const std::string& flags = "") {
    write("then", then);
    return sh("rm -f runs; THEN=$(<then) miscue run race.yaml " + flags);
  }

  Outcome gate_with(const std::string& then, const std::string& flags = "") {
    write("then", then);
    return sh(R"(miscue gate race.yaml --hunt 2s --repeat 1 --before-env THEN=: --after-env "THEN=`cat then`" )" +
              flags);
  }

  void add_line(const std::string& line) { write("race.yaml", read("race.yaml") + line + "\n"); }
};

}  // namespace miscue::test
