#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>
#include <string>

namespace miscue::test {

using ::testing::HasSubstr;
using ::testing::Not;

/// How a shell script ended.
struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Whether it ended with this status and printed each of `parts`, to either stream.
::testing::AssertionResult ended(const Outcome& outcome, int status,
                                 std::initializer_list<std::string_view> parts = {});

/// A test that uses miscue as a user does, in a fresh folder with a space and an accent in its name.
///
/// Scripts run there under bash, with `miscue` on PATH, the project's root in `$SOURCE`, the helper programs of the
/// tests in `$PROGRAMS`, an empty `$TMPDIR`, and no `$MISCUE_DIR`. In what they print, the folder is called `$WORK`.
class Sandbox : public ::testing::Test {
 protected:
  Sandbox();
  ~Sandbox() override;

  /// A file that starts with `#!` is made executable.
  void write(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::string read(const std::string& name) const;

  /// Killed after two minutes, so that a hang is a failure.
  Outcome sh(const std::string& script) const;  // NOLINT(modernize-use-nodiscard): some scripts only prepare.

  /// Writes `race.yaml` and runs it.
  [[nodiscard]] Outcome run(const std::string& yaml, const std::string& flags = "") const;

  /// Ubuntu has no package of it that a test can use.
  [[nodiscard]] bool has_chromium() const { return sh("type chromium").status == 0; }

  /// A build with a sanitizer is not.
  [[nodiscard]] bool is_static() const { return sh("ldd \"$(type -P miscue)\"").status != 0; }

 private:
  std::string root_;
  std::string work_;
};

}  // namespace miscue::test
