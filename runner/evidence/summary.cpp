#include "runner/evidence/summary.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace miscue {

void Summary::add(RunEvidence run) {
  // A few examples say enough, and a summary must not grow with its runs.
  constexpr size_t kMostListed = 10;
  const Verdict& verdict = run.verdict;
  ++runs;
  ++results[static_cast<size_t>(verdict.result)];
  if (verdict.order) ++orders[static_cast<size_t>(*verdict.order)];
  if (verdict.ground) ++grounds[static_cast<size_t>(*verdict.ground)];
  if (verdict.bug_shows) ++bugs_shown;
  if (run.reproduces()) ++reproduced;
  if (verdict.result == Result::kMissed && is_stale(verdict.doubts)) ++stale;
  if (verdict.lacks_points) ++with_missing_points;
  if (verdict.is_told_by_expect) ++told_by_expect;
  if (!run.leaks.empty()) ++runs_with_leaks;
  duration_us += run.duration_us;
  for (const std::string& leak : run.leaks) {
    if (leaks.size() < kMostListed) leaks.insert(leak);
  }
  for (const std::string& warning : run.warnings) {
    if (warnings.size() < kMostListed) warnings.insert(warning);
  }
  // Among passes, one that was prevented has more to say than one that was forced.
  const auto rank = [this](const RunEvidence& one) {
    return std::tuple(scenario.wants_bug() && !one.reproduces(), one.verdict.result,
                      one.verdict.result == Result::kPass && one.verdict.ground);
  };
  if (!example || rank(run) > rank(*example)) example = std::move(run);
}

Result Summary::result() const {
  for (const Result result : {Result::kError, Result::kFail, Result::kMissed, Result::kPass}) {
    if (count(result) > 0) return result;
  }
  return Result::kError;
}

Result Summary::standing() const {
  if (scenario.phase.empty()) return result();
  return objection.empty() ? Result::kPass : Result::kFail;
}

Summary summary_of(const ScenarioFile& file, const RunRecord& record) {
  Summary summary{heading_of(file, false)};
  summary.add(evidence_of(file, record));
  return summary;
}

Result worst_standing(const std::vector<Summary>& summaries) {
  Result worst = Result::kPass;
  for (const Summary& summary : summaries) worst = std::max(worst, summary.standing());
  return worst;
}

Rate::Rate(size_t failed, size_t runs) : value(static_cast<double>(failed) / static_cast<double>(runs)) {
  // 95% of a normal distribution lies within this many standard deviations, which leaves 5% of doubt.
  constexpr double kZ = 1.959964;
  constexpr double kDoubt = 0.05;
  const double weight = kZ * kZ / static_cast<double>(runs);
  const double middle = (value + weight / 2) / (1 + weight);
  const double reach = std::sqrt(weight * value * (1 - value) + weight * weight / 4) / (1 + weight);
  low = failed == 0 ? 0 : middle - reach;
  high = failed == runs ? 1 : middle + reach;
  clean_runs =
      failed == runs ? 1 : static_cast<size_t>(std::ceil(std::log(kDoubt) / std::log1p(failed > 0 ? -value : -high)));
}

}  // namespace miscue
