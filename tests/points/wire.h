#pragma once

#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {

/// A run with the link "api", by "tcp" or by "unix" sockets, whose program is a list of steps for programs/wire.py.
class Wire : public Sandbox, public ::testing::WithParamInterface<std::string> {
 protected:
  [[nodiscard]] Outcome play(const std::string& yaml, const std::string& steps, const std::string& flags = "") const {
    write("steps.py", "from wire import *\nimport miscue\n" + steps);
    return run(cat(R"(run: [python3, -B, steps.py]
env: {PYTHONPATH: "${SOURCE}/tests/points/programs:${SOURCE}/fixture/clients/python"}
timeout: 40s
patience: 20s
links: {api: )",
                   is_tcp() ? "{}" : R"({to: "${MISCUE_TMP}/server.sock"})", "}\n", yaml),
               flags);
  }

  [[nodiscard]] static bool is_tcp() { return GetParam() == "tcp"; }
};

}  // namespace miscue::test
