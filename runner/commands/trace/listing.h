#pragma once

#include "runner/model/glob.h"
#include "runner/model/run_record.h"

namespace miscue {

/// Which operations `miscue trace` shows.
struct ListingFilter {
  /// Families; all of them if empty.
  Strings calls;
  /// Any of these. An operation that fits one is shown even if it would count as noise.
  std::vector<Glob> paths;
  /// Part of the command line.
  std::string process;
  bool with_noise = false;
};

/// The operations of each process, as selectors that match just them.
std::string list_operations(const RunRecord& record, const ListingFilter& filter);

}  // namespace miscue
