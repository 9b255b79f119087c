#pragma once

#include "runner/evidence/files.h"

namespace miscue {

/// The folder that takes the evidence of one command: `summary.json`, and a file for each run. Every file appears whole
/// or not at all. A failure to write is remembered and never thrown, since it must not cost a verdict.
class Store {
 public:
  /// With no `out`, it takes only the runs that went wrong, under the user's state folder, where only the latest
  /// commands' evidence stays. `opening` and `secrets` must outlive this.
  Store(const std::string& out, const SummaryFile& opening, const Secrets* secrets);

  void keep(const Heading& scenario, const RunEvidence& run);
  void close(const SummaryFile& summaries);

  /// Empty if nothing has been written.
  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// The first thing that went wrong.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  void open();
  template <typename Contents>
  void write(const std::string& name, const Contents& contents);

  std::string out_;
  const SummaryFile& opening_;
  const Secrets* secrets_;
  std::string folder_;
  std::string trouble_;
  size_t files_ = 0;
};

/// Evidence from several folders, as if one command had made it.
struct Merged {
  std::vector<Summary> scenarios;
  /// Each shard that is missing, command that was cut short, and file that cannot be read.
  Strings gaps;
};

/// Reads all the evidence at or under these paths. Of a shard that was run again, each scenario's worst result counts.
Merged merge_evidence(const Strings& paths);

}  // namespace miscue
