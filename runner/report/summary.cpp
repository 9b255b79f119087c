#include "runner/report/summary.h"

#include "runner/report/phrases.h"

namespace miscue {

void Summary::add(RunRecord record) {
  constexpr size_t kMostListed = 10;
  Verdict verdict = judge(file->scenario, record);
  ++runs;
  ++results[static_cast<size_t>(verdict.result)];
  if (verdict.order) ++orders[static_cast<size_t>(*verdict.order)];
  if (verdict.ground) ++grounds[*verdict.ground];
  if (verdict.bug_shows) ++bugs_shown;
  if (!record.leaks.empty()) ++runs_with_leaks;
  duration_us += record.duration_us;
  for (const std::string& leak : record.leaks) {
    if (leaks.size() < kMostListed) leaks.insert(Phrases(record).text(leak));
  }
  for (const std::string& warning : record.warnings) {
    if (warnings.size() < kMostListed) warnings.insert(warning);
  }
  // Among passes, one that was prevented has more to say than one that was forced.
  const auto rank = [](const Verdict& one) { return std::pair(one.result, one.result == Result::kPass && one.ground); };
  if (!example || rank(verdict) > rank(example->verdict)) example = {std::move(record), std::move(verdict), runs};
}

// A file with errors has no runs.
Result Summary::result() const { return example ? example->verdict.result : Result::kError; }

}  // namespace miscue
