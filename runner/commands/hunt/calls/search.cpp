#include "runner/commands/hunt/calls/search.h"

#include <algorithm>

#include "runner/commands/hunt/calls/tools.h"

namespace miscue {

using namespace std::chrono_literals;

// Tracing changes the timing, and may itself bring the race about. Then the runs that failed have to do.
void CallSearch::observe() {
  // Two runs tell which names change, and a third which operations come only by chance.
  constexpr size_t kObservedRuns = 3;
  constexpr size_t kMostFailures = 8;
  trials_.activity = "observing the command";
  std::vector<std::shared_ptr<const RunRecord>> passed;
  std::vector<std::shared_ptr<const RunRecord>> failed;
  const Clock::time_point end = Clock::now() + hunt_.budget / 6;
  while (passed.size() < kObservedRuns && failed.size() < kMostFailures &&
         (std::max(passed.size(), failed.size()) < 2 || Clock::now() < end)) {
    const Trial& trial = trials_.traced_run(passed.size() + failed.size());
    (trial.failed() ? failed : passed).push_back(trial.record);
    if (!trial.failed()) leads_.note_passing(trial);
  }
  std::vector<std::shared_ptr<const RunRecord>>& runs = passed.empty() ? failed : passed;
  for (const auto& run : runs) baseline_.vocabulary.learn(run->trace);
  if (runs.size() == 1 && !failed.empty()) baseline_.vocabulary.learn(failed.front()->trace);
  for (auto& run : runs) {
    baseline_.run.reset();
    baseline_.run = std::make_shared<IndexedTrace>(std::move(run), baseline_.vocabulary);
    baseline_.passing.add(*baseline_.run);
  }
  queue_.emplace(baseline_.run, baseline_.passing,
                 CandidateQueue::Options{hunt_.faults, hunt_.seed, hunt_.shard, hunt_.focus});
}

std::vector<CandidateQueue::Item> CallSearch::take_items(size_t at_once) {
  std::vector<CandidateQueue::Item> items;
  for (size_t taken = 0; taken < trials_.jobs * at_once; ++taken) {
    std::optional<CandidateQueue::Item> item = queue_->next(trials_.left() < 2 * hunt_.budget / 3);
    if (!item) break;
    if (taken < trials_.jobs) {
      items.push_back(*std::move(item));
    } else {
      std::ranges::move(item->plan, std::back_inserter(items[taken % trials_.jobs].plan));
    }
  }
  return items;
}

Prospect CallSearch::prospect() const {
  if (!queue_ || queue_->is_promising()) return Prospect::kGood;
  return queue_->has_only_tools() ? Prospect::kOnlyTools : Prospect::kPoor;
}

bool CallSearch::take_turn() {
  if (!queue_) {
    observe();
    return true;
  }
  // A long run has room for several candidates, which are mostly in different tests. Shrinking drops those not needed.
  const size_t at_once = std::clamp<size_t>(baseline_.passing.duration / 1s, 1, 8);
  std::vector<CandidateQueue::Item> items = take_items(at_once);
  if (items.empty()) return false;
  std::vector<TrialRequest> attempts;
  std::vector<PointId> held;
  std::erase_if(items, [&](const CandidateQueue::Item& item) {
    std::optional<PlanAttempt> one = baseline_.attempt_for(item.plan, trials_);
    if (one) attempts.push_back(std::move(one->attempt));
    if (one) held.push_back(one->held.back());
    return !one;
  });
  trials_.activity = cat(counted(trials_.runs, "run"), "; trying: ", attempts.empty() ? "" : attempts.front().story);

  const auto learn = [&](size_t index, const Trial& trial) {
    learn_from(items[index], trial, held[index], at_once == 1);
  };
  for (auto& [index, trial] : trials_.failures_of(attempts, learn)) {
    if (std::optional<Lead> lead = leads_.take_up(attempts[index], std::move(trial)))
      refine(trials_, leads_, baseline_, items[index].plan, *std::move(lead));
  }
  return true;
}

void CallSearch::learn_from(const CandidateQueue::Item& item, const Trial& trial, PointId held, bool is_alone) {
  if (!trial.record->points[held].matched) {
    ++unmatched_;
  } else if (item.kind == Candidate::Kind::kPair && !trial.is_forced()) {
    ++prevented_;
    if (item.depth == 1) queue_->note_prevented(item);
  } else if (item.kind == Candidate::Kind::kPair && is_alone) {
    queue_->build_on(item, std::make_shared<IndexedTrace>(trial.record, baseline_.vocabulary));
  }
}

void CallSearch::account(Hunt::Result& result) const {
  // In the order of the kinds.
  constexpr std::array<std::pair<const char*, const char*>, Candidate::kKinds> kNames = {{
      {"pairs", "two system calls on one file, port or process, in the other order"},
      {"late pairs", "one of those just before the other"},
      {"long holds", "a pause before a system call or a named point"},
      {"holds on return", "a pause after a spawn, a signal or a message"},
      {"cut streams", "a message that arrives in two pieces"},
      {"faults", "a system call that fails"},
  }};
  for (size_t kind = 0; kind < kNames.size(); ++kind) {
    const CandidateQueue::Count count = queue_ ? queue_->counts()[kind] : CandidateQueue::Count();
    result.coverage.push_back({kNames[kind].first, count.tried, count.all, kNames[kind].second});
  }
  const CandidateQueue::Count deep = queue_ ? queue_->second_round() : CandidateQueue::Count();
  result.coverage.push_back({"combinations", deep.tried, deep.all, "several of those in one run"});
  if (!queue_) return result.remarks.push_back("There was no time to look at system calls.");
  const uint64_t dropped = baseline_.run->record().trace.dropped;
  result.ops = baseline_.run->ops().size();
  result.remarks.push_back(cat("One run makes ", counted(result.ops, "system call"),
                               dropped > 0 ? cat(", and ", dropped, " more that were not looked at") : "",
                               ". The command prevented ", counted(prevented_, "order"), " of them, and ", unmatched_,
                               " did not match again."));
}

}  // namespace miscue
