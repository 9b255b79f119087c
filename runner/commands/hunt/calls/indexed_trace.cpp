#include "runner/commands/hunt/calls/indexed_trace.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "runner/commands/trace/noise.h"

namespace miscue {

IndexedTrace::IndexedTrace(std::shared_ptr<const RunRecord> record, const Vocabulary& vocabulary)
    : record_(std::move(record)), vocabulary_(vocabulary), writer_(*record_, vocabulary) {
  // Programs do the same thing over and over, so the work is done once for each different operation.
  // `is_noise` looks for results of 1 and 8, so all larger ones are alike.
  constexpr int kLargestTellingCount = 9;
  // Forgetting costs only time, and this keeps the table to a few MB.
  constexpr size_t kMostRemembered = 100'000;
  boost::unordered_flat_map<uint64_t, Site> known;
  boost::unordered_flat_map<Site, uint32_t> counts;
  places_.reserve(ops().size());
  ordinals_.reserve(ops().size());
  for (const Op& op : ops()) {
    if (known.size() == kMostRemembered) known.clear();
    const auto [entry, is_new] = known.try_emplace(boost::hash_value(
        std::tuple(op.family, op.mode, op.actor.pid, op.process, op.thread_name, op.path, op.second_path, op.data,
                   op.fd, op.port, std::min(op.value, kLargestTellingCount))));
    if (is_new && !is_noise(record_->trace.to_record(op), *record_)) {
      const Pattern it = writer_.describe(op);
      entry->second = boost::hash_value(
          std::tuple(it.family, it.mode, it.path, it.port, it.fd, it.data, it.process, lasting_thread(op)));
    }
    places_.push_back(entry->second);
    ordinals_.push_back(entry->second == 0 ? 0 : counts[entry->second]++);
  }
}

// Which thread of a pool does a job is chance, and a thread that was given no name has that of its program.
std::string IndexedTrace::lasting_thread(const Op& op) const {
  const std::string& name = word(op.thread_name);
  // The key `thread` cannot name a task.
  if (name.empty() || op.actor.task != 0) return {};
  const std::string& command = word(op.process);
  const bool is_programs = base_name(std::string_view(command).substr(0, command.find(' '))).starts_with(name);
  const bool is_of_pool = name.find_first_of("0123456789") != std::string::npos || contains(name, "worker") ||
                          contains(name, "pool") || name.starts_with("tokio-");
  return is_programs || is_of_pool || contains(command, name) || !vocabulary_.lasts(name) ? "" : name;
}

Pattern IndexedTrace::describe(OpIndex op, std::optional<OpIndex> held) const {
  Pattern pattern = writer_.describe(ops()[op]);
  if (pattern.family != Family::kOther) pattern.thread = lasting_thread(ops()[op]);
  pattern.nth = 1 + std::ranges::count_if(find(pattern), [&](OpIndex other) {
                  return other < op && !(held && other > *held && ops()[other].actor.id() == ops()[*held].actor.id());
                });
  return pattern;
}

std::vector<OpIndex> IndexedTrace::find(const Pattern& pattern) const {
  PatternFilter filter(pattern, *record_);
  std::vector<OpIndex> found;
  for (OpIndex op = 0; op < ops().size(); ++op) {
    if (filter.fits(ops()[op])) found.push_back(op);
  }
  return found;
}

uint32_t IndexedTrace::longest_silence_us() const {
  std::vector<uint32_t> times;
  times.reserve(2 * ops().size());
  for (const Op& op : ops()) times.insert(times.end(), {op.began_us, op.done_us()});
  std::ranges::sort(times);
  uint32_t longest = 0;
  for (size_t i = 1; i < times.size(); ++i) longest = std::max(longest, times[i] - times[i - 1]);
  return longest;
}

void PassingRuns::add(const IndexedTrace& run) {
  for (OpIndex op = 0; op < run.ops().size(); ++op) {
    if (run.place(op) == 0) continue;
    ++counts_[run.place(op)].now;
    outcomes_.insert(run.outcome(op));
  }
  for (auto& [place, counts] : counts_) {
    counts = {runs_ == 0 ? counts.now : std::min(counts.least, counts.now), std::max(counts.most, counts.now)};
  }
  ++runs_;
  longest_silence_us = std::max(longest_silence_us, run.longest_silence_us());
  duration = std::max(duration, Duration(run.record().duration_us));
}

bool PassingRuns::is_steady(const IndexedTrace& run, OpIndex op) const {
  const auto found = counts_.find(run.place(op));
  return found != counts_.end() && run.ordinal(op) < found->second.least;
}

uint32_t PassingRuns::most(Site place) const {
  const auto found = counts_.find(place);
  return found == counts_.end() ? 0 : found->second.most;
}

}  // namespace miscue
