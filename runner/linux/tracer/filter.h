#pragma once

#include <memory>
#include <set>

#include "runner/model/operation_record.h"

namespace miscue {

/// The calls that the tracer needs to see.
struct Interest {
  std::set<Family> families;
  /// Families of which only the calls on one descriptor matter.
  std::set<std::pair<Family, int>> descriptors;
  /// Each `open` that writes or creates. Most opens do neither.
  bool changing_opens = false;
  /// Named one by one, whatever their arguments.
  std::set<int> numbers;
  /// Each `mmap` of executable memory, which is how a library is loaded.
  bool new_code = false;
};

/// A seccomp filter that stops a thread at the calls of interest and lets all others run at full speed.
class Filter {
 public:
  explicit Filter(const Interest& interest);

  /// Puts the calling thread, and all that it will start, under the filter for good. Returns an errno, or 0.
  [[nodiscard]] int install() const;

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace miscue
