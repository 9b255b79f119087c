#include "runner/model/trace.h"

#include <array>

#include "fixture/base/units.h"

namespace miscue {

OperationRecord Trace::to_record(const Op& op) const {
  OperationRecord seen{.pid = op.pid,
                       .process = words[op.process],
                       .thread = words[op.thread_name],
                       .call = op.family == Family::kOther ? "point" : family_names()[static_cast<size_t>(op.family)],
                       .fd = op.fd,
                       .port = op.port,
                       .data = words[op.data],
                       .result = op.ended_us != 0 ? describe_result(op.family, op.value) : ""};
  for (const Word path : {op.path, op.second_path}) {
    if (path != 0) seen.paths.push_back(words[path]);
  }
  if (op.family == Family::kOpen) seen.mode = std::array{"read", "write", "create"}[static_cast<size_t>(op.mode)];
  return seen;
}

std::string describe_result(Family family, int64_t result) {
  if (error_of(result) != 0) return errno_name(error_of(result));
  return family == Family::kRead || family == Family::kWrite ? std::to_string(result) : "ok";
}

int error_of(int64_t result) {
  constexpr int64_t kHighestErrno = 4095;
  return result < 0 && result >= -kHighestErrno ? static_cast<int>(-result) : 0;
}

}  // namespace miscue
