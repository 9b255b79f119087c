#pragma once

#include "runner/linux/proc.h"
#include "runner/points/code/step_log.h"
#include "runner/points/native/search.h"

namespace miscue {

/// Knows where every line of the user's own source lies in each file that a process has loaded.
class ListedLines {
 public:
  ListedLines(Project& project, StepLog& log) : project_(project), log_(log) {}

  /// Stays valid.
  const FileHits& hits(const proc::Mapping& mapping);
  /// The log's index for one of those locations.
  [[nodiscard]] size_t place_of(const Location& location) const { return places_.at(&location); }

 private:
  Project& project_;
  StepLog& log_;
  /// By path and inode, since a run may build a program twice.
  std::map<std::pair<std::string, uint64_t>, FileHits> files_;
  std::unordered_map<const Location*, size_t> places_;
};

}  // namespace miscue
