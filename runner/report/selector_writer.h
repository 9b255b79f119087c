#pragma once

#include <map>
#include <string>
#include <vector>

#include "runner/verdict/record.h"

namespace miscue {

/// Writes, for an operation that was seen, a selector that finds it again in another run: without process ids or the
/// names of temporary folders, and with `nth` where an earlier operation fits too.
class SelectorWriter {
 public:
  struct Selector {
    /// Without the braces and `nth`.
    std::string filters;
    size_t nth = 1;
  };

  explicit SelectorWriter(const RunRecord& record);

  /// Must be asked in the order of the sightings.
  Selector write(size_t index);

 private:
  struct Count {
    size_t next = 0;
    size_t fitting = 0;
  };

  [[nodiscard]] std::string lasting_path(const std::string& path) const;
  [[nodiscard]] std::string lasting_command(const std::string& command) const;

  const RunRecord& record_;
  std::string temporary_;
  /// The sightings of each call, and of each call and file name, so that counting does not compare all pairs.
  std::map<std::string, std::vector<size_t>> by_kind_;
  std::map<std::string, Count> counts_;
};

}  // namespace miscue
