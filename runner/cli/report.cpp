#include "runner/cli/commands.h"

namespace miscue::cli {

int report(const SuiteOptions& options) {
  Merged merged = merge_evidence(options.paths);
  if (merged.scenarios.empty() && !merged.gaps.empty() && !options.json)
    throw std::runtime_error(join(merged.gaps, "\n"));
  Reporter reporter(options);
  for (Summary& summary : merged.scenarios) reporter.add(std::move(summary));
  const Result worst = reporter.finish(merged.gaps);
  return exit_status(merged.gaps.empty() && reporter.wrote_all() ? worst : Result::kError);
}

}  // namespace miscue::cli
