#pragma once

#include "fixture/base/json.h"
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {

/// A test of points in a language that has an adapter. It uses the `node`, `java` and `go` that are on PATH, and
/// `$PYTHON` or else Debian's, which has pytest.
class Runtime : public Sandbox {
 protected:
  Runtime() {
    setenv("PYTHON", "/usr/bin/python3", 0);
    // The tests share what Go has compiled of its standard library, which takes longer than all else that they do.
    setenv("GOCACHE", MISCUE_GO_CACHE, 1);
  }

  /// Whether the scenario is forced with this order, and the program then prints `text`.
  [[nodiscard]] ::testing::AssertionResult prints(const std::string& yaml, std::string_view order,
                                                  std::string_view text) const {
    return ended(run(cat(yaml, "\norder: ", order, "\nexpect: {stdout: ", quote(text), "}\n")), 0, {"(forced)"});
  }

  /// Whether the points `a` and `b`, which make the program print "a" and "b", can be forced to come in either order.
  [[nodiscard]] ::testing::AssertionResult goes_either_way(const std::string& yaml) const {
    const ::testing::AssertionResult first = prints(yaml, "[a, b]", "a b");
    return first ? prints(yaml, "[b, a]", "b a") : first;
  }

  /// Whether the scenario is forced and shows its bug, and is prevented once `$FIXED` is set.
  [[nodiscard]] ::testing::AssertionResult fails_until_fixed(const std::string& yaml) const {
    const ::testing::AssertionResult buggy = ended(run(yaml), 1, {"FAIL", "(forced)", "the bug"});
    return buggy ? ended(sh("FIXED=1 miscue run race.yaml"), 0, {"prevented"}) : buggy;
  }

  /// The names and contents of all files in the folder, but for those that match one of the `find` tests in `except`.
  [[nodiscard]] std::string tree(const std::string& except = "") const {
    return sh(cat("find . -type f ! -name race.yaml ", except, " -print0 | sort -z | xargs -0 md5sum")).out;
  }
};

/// A way to run a project's tests.
struct TestRunner {
  const char* name;
  const char* command;
  /// What the program's text needs for this one.
  const char* extra = "";
};

inline std::string name_of_runner(const ::testing::TestParamInfo<TestRunner>& runner) { return runner.param.name; }

}  // namespace miscue::test
