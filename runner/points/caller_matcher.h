#pragma once

#include "runner/points/source.h"

namespace miscue {

/// The keys of a point that pick its actor, with their variables filled in.
class CallerMatcher {
 public:
  CallerMatcher(PointId id, const SourceContext& run);

  /// The first key that the caller does not fit. Null if it fits them all.
  [[nodiscard]] const char* mismatch(const Caller& caller) const;
  /// Only `process`, and only `exe`.
  [[nodiscard]] bool matches_command(const Caller& caller) const;
  [[nodiscard]] bool matches_program(const Caller& caller) const;
  /// Whether the point has `process`, and this command line fits it.
  [[nodiscard]] bool names(std::string_view command) const { return process_ && process_->matches(command); }

 private:
  PointId id_;
  const MatchCounter& counter_;
  std::optional<Matcher> process_;
  std::optional<Glob> exe_;
  std::optional<std::string> thread_;
};

}  // namespace miscue
