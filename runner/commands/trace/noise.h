#pragma once

#include <map>
#include <set>

#include "runner/model/run_record.h"
#include "runner/points/code/language.h"

namespace miscue {

/// Whether an operation is what loaders, shells and runtimes do to get going, or to talk to themselves.
bool is_noise(const OperationRecord& seen, const RunRecord& record);

/// Whether the command line is that of a test runner, of one of its workers, or of a program that it has installed.
bool is_test_runner(std::string_view command);
/// Whether it is a source file, or one that test runners and compilers keep.
bool is_tools_file(const std::string& path);
/// Whether it is a cache, or a file that is only locked, which its tool can share between runs.
bool is_tools_cache(std::string_view path);

/// Where the user's own lines can be seen, tells the system calls of test runners, compilers and runtimes from theirs.
class ToolNoise {
 public:
  explicit ToolNoise(const RunRecord& record);

  [[nodiscard]] bool has(const OperationRecord& seen, int64_t at_us) const;

 private:
  /// When each program of each process ran its first line.
  std::map<std::pair<pid_t, std::string>, int64_t> starts_;
  std::set<Language> languages_;
};

}  // namespace miscue
