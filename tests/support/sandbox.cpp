#include "tests/support/sandbox.h"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>

#include "fixture/base/posix.h"
#include "fixture/base/strings.h"

namespace miscue::test {

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\n--- stdout\n" << outcome.out << "--- stderr\n" << outcome.err;
}

::testing::AssertionResult ended(const Outcome& outcome, int status, std::initializer_list<std::string_view> parts) {
  if (outcome.status != status)
    return ::testing::AssertionFailure() << "wanted status " << status << ", got " << outcome;
  // A test that wants a point to miss must not be satisfied by one that matched, in a scenario with no order.
  if (status == 3 && parts.size() == 0 && contains(outcome.out, "nothing was forced"))
    return ::testing::AssertionFailure() << "wanted another cause, got " << outcome;
  for (const std::string_view part : parts) {
    if (contains(outcome.out, part) || contains(outcome.err, part)) continue;
    return ::testing::AssertionFailure() << "wanted \"" << part << "\", got " << outcome;
  }
  return ::testing::AssertionSuccess();
}

Sandbox::Sandbox() : root_(std::filesystem::canonical(std::filesystem::temp_directory_path()) / "sandbox-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw_errno("cannot make " + root_);
  work_ = root_ + "/mon café";
  make_folders(work_);
  make_folders(root_ + "/tmp");
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

void Sandbox::write(const std::string& name, const std::string& text) const {
  write_all(create_file(work_ + "/" + name, O_WRONLY | O_TRUNC, text.starts_with("#!") ? 0777 : 0666).get(), text,
            name);
}

std::string Sandbox::read(const std::string& name) const {
  return try_read_file(work_ + "/" + name).value_or("(no such file)");
}

Outcome Sandbox::sh(const std::string& script) const {
  // Paths reach the shell as variables, so none needs quoting.
  setenv("SANDBOX", root_.c_str(), 1);
  setenv("WORK", work_.c_str(), 1);
  setenv("SOURCE", MISCUE_SOURCE_DIR, 1);
  setenv("PROGRAMS", MISCUE_PROGRAMS_DIR, 1);
  setenv("BIN", MISCUE_BIN_DIR, 1);
  setenv("XDG_STATE_HOME", (root_ + "/state").c_str(), 1);
  // In another locale, javac and cpack cannot find the folder, whose name has an accent.
  setenv("LC_ALL", "C.UTF-8", 1);
  // Test runners colour their output, and retry or skip some work, when they see that they run in CI.
  for (const char* name : {"CI", "FORCE_COLOR", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "LANGUAGE"}) unsetenv(name);
  write("../script", script);
  // NOLINTNEXTLINE(cert-env33-c): running a shell is the point.
  const int status = std::system(R"(cd "$WORK" && unset MISCUE_DIR && PATH="$BIN:$PATH" TMPDIR="$SANDBOX/tmp" )"
                                 R"(exec timeout -s KILL 120 bash ../script </dev/null >../out 2>../err)");
  return {exit_code(status), replace_all(read("../out"), work_, "$WORK"), replace_all(read("../err"), work_, "$WORK")};
}

Outcome Sandbox::run(const std::string& yaml, const std::string& flags) const {
  write("race.yaml", yaml);
  return sh("miscue run race.yaml " + flags);
}

}  // namespace miscue::test
