#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "fixture/base/strings.h"

namespace miscue {

/// Addresses, each range without its end.
struct Ranges {
  std::vector<std::pair<uint64_t, uint64_t>> list;

  [[nodiscard]] bool has(uint64_t address) const {
    return std::ranges::any_of(
        list, [address](const auto& range) { return address >= range.first && address < range.second; });
  }
};

/// An instruction at which a function or a line begins.
struct Location {
  uint64_t address = 0;
  /// For reports.
  std::string label;
  /// For a line: its instructions, and those of the function that they lie in. A function has neither.
  Ranges line;
  Ranges function;
  /// For reports: the text of the line, if its source is at hand.
  std::string source;

  [[nodiscard]] bool is_line() const { return !function.list.empty(); }
};

/// What one file has for one point.
struct FileHits {
  /// A location, where it is in the file, and the instruction there.
  struct Entry {
    Location location;
    uint64_t offset = 0;
    std::string code;
  };

  /// Of a process's files, only those of the highest rank count: a library of the system comes last.
  int rank = 0;
  std::vector<Entry> entries;
  /// How to ask for each of the different things that fit. More than one makes the point ambiguous.
  Strings choices;
};

}  // namespace miscue
