#pragma once

#include <functional>
#include <span>

#include "runner/linux/tracer/operation.h"
#include "runner/model/trace.h"
#include "runner/points/caller_matcher.h"

namespace miscue {

/// A system call's selector, with its variables filled in.
class SyscallMatcher {
 public:
  SyscallMatcher(const Selected<SyscallSelector>& point, const SourceContext& run);

  /// The first key that the operation does not fit. Null if it fits them all.
  [[nodiscard]] const char* mismatch(const Operation& operation) const;
  /// How much an operation that does not match looks like one that would. 0 if it is nothing like it.
  [[nodiscard]] int likeness(const Operation& operation) const;
  /// The operation, by the path and the port that match.
  [[nodiscard]] OperationRecord record_of(const Operation& operation) const;

  /// Whether a descriptor from this `open` could later match by the name that it was opened by.
  [[nodiscard]] bool needs_name_of(const Operation& open) const;
  /// Adds the calls that must be seen to find this point.
  void add_to(Interest& interest) const;

 private:
  [[nodiscard]] bool matches_call(const Operation& operation) const;
  [[nodiscard]] const char* mismatch_in_details(const Operation& operation) const;

  const SyscallSelector& selector_;
  CallerMatcher caller_;
  int number_ = -1;
  bool takes_descriptor_ = false;
  std::optional<Glob> path_;
  std::optional<uint16_t> port_;
  std::optional<Matcher> data_;
};

/// Adds the meanings of a call to a trace, unless it works on miscue's own files. Returns what takes the call's result,
/// or null if nothing was added.
std::function<void(int64_t)> list_call(std::span<const Operation> meanings, const std::string& state_folder,
                                       TraceWriter& trace);

}  // namespace miscue
