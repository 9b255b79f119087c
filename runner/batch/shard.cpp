#include <fcntl.h>

#include <cstdlib>

#include "fixture/base/posix.h"
#include "fixture/base/surroundings.h"
#include "fixture/base/units.h"
#include "runner/batch/discover.h"

namespace miscue {
namespace {

std::string take_variable(const char* name) {
  std::string text = variable_or_empty(name);
  unsetenv(name);
  return text;
}

Shard shard_from(const std::string& index, int64_t first, const std::string& count, const std::string& complaint) {
  const int64_t number = parse_integer(index).value_or(-1);
  const int64_t total = parse_integer(count).value_or(0);
  if (number < first || number - first >= total || total > static_cast<int64_t>(Shard::kMost))
    throw std::runtime_error(complaint);
  return {static_cast<size_t>(number - first + 1), static_cast<size_t>(total)};
}

}  // namespace

Shard take_shard(const std::string& option) {
  if (option.empty()) {
    const std::string count = take_variable("TEST_TOTAL_SHARDS");
    const std::string index = take_variable("TEST_SHARD_INDEX");
    // Bazel takes this file as the sign that the test knows of sharding.
    if (const std::string sign = take_variable("TEST_SHARD_STATUS_FILE"); !sign.empty()) create_file(sign, O_WRONLY);
    if (count.empty() || count == "0") return {};
    return shard_from(index, 0, count,
                      cat("TEST_SHARD_INDEX is ", quote(index), " and TEST_TOTAL_SHARDS ", quote(count)));
  }
  // The option was made from one of these, and a test that read them too would run only a part of itself.
  const std::string job = take_variable("JOB_COMPLETION_INDEX");
  for (const char* name : {"CI_NODE_INDEX", "CI_NODE_TOTAL"}) unsetenv(name);
  const size_t slash = option.find('/');
  const std::string count = slash == std::string::npos ? option : option.substr(slash + 1);
  if (option.starts_with("auto/")) {
    return shard_from(job, 0, count,
                      cat("--shard ", option, " needs JOB_COMPLETION_INDEX, from 0 to one below ", count));
  }
  return shard_from(
      slash == std::string::npos ? "" : option.substr(0, slash), 1, count,
      cat("--shard needs I/N, with I from 1 to N and N at most ", Shard::kMost, ", but has ", quote(option)));
}

}  // namespace miscue
