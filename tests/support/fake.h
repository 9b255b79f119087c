#pragma once

#include "tests/support/sandbox.h"

namespace miscue::test {

/// A test that drives a built agent itself, with no runner.
class Fake : public Sandbox {
 protected:
  /// Builds `yaml` as `./agent`, and runs `script` with a new `$MISCUE_DIR`.
  [[nodiscard]] Outcome play(const std::string& yaml, const std::string& script = "./agent") const {
    write("agent.yaml", yaml);
    return sh("export MISCUE_DIR=$(mktemp -d); miscue build agent.yaml -o agent || exit 99\n" + script);
  }
};

}  // namespace miscue::test
