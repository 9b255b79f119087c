#pragma once

#include "runner/evidence/summary.h"

namespace miscue {

/// One part of the work. `index` counts from 1.
struct Shard {
  /// Far past any use. A merge makes room for every shard, so a slip or a damaged file must not ask for more.
  static constexpr size_t kMost = 100'000;

  size_t index = 1;
  size_t count = 1;

  [[nodiscard]] bool has(size_t position) const { return position % count == index - 1; }
};

/// Where and by what some evidence was made.
struct Origin {
  std::string miscue;
  std::string kernel;
  std::string directory;
  /// UTC, as in ISO 8601, to the microsecond.
  std::string started;

  static Origin here();
};

/// All that one `run` or `gate` found.
struct SummaryFile {
  std::string command;
  Origin origin;
  /// The same in all the shards of one piece of work.
  std::string suite;
  Shard shard;
  /// False until the last run is in.
  bool complete = false;
  std::vector<Summary> scenarios;
};

/// One run, with all that is needed to read it on its own.
struct RunFile {
  Origin origin;
  Heading scenario;
  RunEvidence run;
};

/// The files' JSON. With `secrets`, those and any others that it has in it are masked.
std::string to_text(const SummaryFile& file, const Secrets* secrets);
std::string to_text(const RunFile& run, const Secrets* secrets);

/// These throw, with the cause, unless the text is evidence of that kind.
SummaryFile parse_summary_file(std::string_view text);
RunFile parse_run_file(std::string_view text);

}  // namespace miscue
