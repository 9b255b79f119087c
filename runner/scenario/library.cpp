#include "runner/scenario/library.h"

#include <algorithm>

namespace miscue {

const std::vector<LibraryEntry>& library() {
  static const std::vector<LibraryEntry> entries = {
#include "library_rows.inc"
  };
  return entries;
}

const LibraryEntry* find_in_library(std::string_view name) {
  const auto found = std::ranges::find(library(), name, &LibraryEntry::name);
  return found != library().end() ? &*found : nullptr;
}

}  // namespace miscue
