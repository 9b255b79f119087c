#include "runner/model/trace.h"

#include "fixture/base/units.h"

namespace miscue {

OperationRecord Trace::to_record(const Op& op) const {
  OperationRecord seen{.actor = op.actor,
                       .process = words[op.process],
                       .thread = words[op.thread_name],
                       .call = op.family == Family::kOther ? "point" : family_name(op.family),
                       .fd = op.fd,
                       .port = op.port,
                       .data = words[op.data],
                       .result = op.ended_us != 0 ? describe_result(op.family, op.value) : ""};
  for (const Word path : {op.path, op.second_path}) {
    if (path != 0) seen.paths.push_back(words[path]);
  }
  if (op.family == Family::kOpen) seen.mode = mode_names()[static_cast<size_t>(op.mode)];
  return seen;
}

Trace::Word TraceWriter::word(const std::string& text) {
  const auto [known, is_new] = words_.try_emplace(text, trace_.words.size());
  if (is_new) trace_.words.push_back(text);
  return known->second;
}

std::optional<size_t> TraceWriter::add(const OperationRecord& seen) {
  // About 100 MB, of which `hunt` keeps a few at once.
  constexpr size_t kMostOps = 1'500'000;
  const int64_t time = now();
  if (trace_.ops.size() == kMostOps || time > INT32_MAX) {
    ++trace_.dropped;
    return std::nullopt;
  }
  trace_.ops.emplace_back(Trace::Op{
      .actor = seen.actor,
      .process = word(seen.process),
      .thread_name = word(seen.thread),
      .path = seen.paths.empty() ? 0 : word(seen.paths.front()),
      .second_path = seen.paths.size() < 2 ? 0 : word(seen.paths.back()),
      .data = seen.paths.empty() ? word(seen.data) : 0,
      .fd = seen.fd,
      .port = seen.port,
      .began_us = static_cast<uint32_t>(time),
      .mode = seen.mode == "create"  ? OpenMode::kCreate
              : seen.mode == "write" ? OpenMode::kWrite
                                     : OpenMode::kRead,
  });
  return trace_.ops.size() - 1;
}

std::string describe_result(Family family, int64_t result) {
  if (error_of(result) != 0) return errno_name(error_of(result));
  return family == Family::kRead || family == Family::kWrite ? std::to_string(result) : "ok";
}

int error_of(int64_t result) {
  // The kernel's MAX_ERRNO.
  constexpr int64_t kHighestErrno = 4095;
  return result < 0 && result >= -kHighestErrno ? static_cast<int>(-result) : 0;
}

}  // namespace miscue
