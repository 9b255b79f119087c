#include "runner/commands/hunt/calls/window.h"

#include <algorithm>

#include "runner/commands/hunt/calls/accesses.h"

namespace miscue {

std::optional<Window> Window::of(const IndexedTrace& run, const PointRecord& point, const PassingRuns& passing) {
  // Beyond a quarter more than the longest silence, for what a busy scheduler adds.
  constexpr uint32_t kSlackUs = 60'000;
  // A loop may go round a few more times than usual without waiting for anything.
  constexpr uint32_t kMorePolls = 4;
  const std::vector<Op>& ops = run.ops();
  // A call is listed just before it is matched with the points.
  const auto after = std::ranges::upper_bound(ops, point.at_us, {}, [](const Op& op) { return int64_t{op.began_us}; });
  if (point.holds.empty() || after == ops.begin()) return std::nullopt;
  Window window{static_cast<OpIndex>(after - ops.begin() - 1)};
  const Span hold = std::ranges::max(point.holds, {}, [](Span span) { return span.to_us - span.from_us; });

  std::vector<OpIndex> during;
  for (OpIndex op = 0; op < ops.size(); ++op) {
    if (ops[op].ended_us >= hold.from_us && ops[op].ended_us <= hold.to_us && op != window.held) during.push_back(op);
  }
  std::ranges::stable_sort(during, {}, [&ops](OpIndex op) { return ops[op].ended_us; });
  int64_t last_us = hold.from_us;
  std::unordered_map<Site, uint32_t> visits;
  for (const OpIndex op : during) {
    const Site place = run.place(op);
    const bool waits = ops[op].family == Family::kSleep || error_of(ops[op].value) != 0 ||
                       ops[op].family == Family::kWait || ops[op].family == Family::kOpen ||
                       ops[op].family == Family::kStat;
    const bool polls =
        place != 0 && waits && ++visits[place] > kMorePolls && run.ordinal(op) >= passing.most(place) + kMorePolls;
    window.ends_in_waiting = polls || ops[op].ended_us - last_us > passing.longest_silence_us * 5 / 4 + kSlackUs;
    if (window.ends_in_waiting) break;
    last_us = ops[op].ended_us;
    if (place != 0) window.others.push_back(op);
  }
  return window;
}

std::vector<OpIndex> Window::suspects(const IndexedTrace& run, const PassingRuns& passing) const {
  // Each suspect costs at least one run.
  constexpr size_t kMostOfEach = 2;
  // The harm is done early in a hold, and comparing accesses is slow.
  constexpr size_t kMostLookedAt = 20'000;
  const Accesses accesses(run);
  const std::span<const OpIndex> early(others.data(), std::min(others.size(), kMostLookedAt));
  std::vector<OpIndex> found;
  const auto take = [&](auto first, auto last, auto is_wanted) {
    for (size_t taken = 0; first != last && taken < kMostOfEach; ++first) {
      if (!is_wanted(*first) || std::ranges::count(found, *first) > 0) continue;
      found.push_back(*first);
      ++taken;
    }
  };
  const auto went_wrong = [&](OpIndex op) { return error_of(run.ops()[op].value) != 0 && passing.is_new(run, op); };
  const auto clashes = [&](OpIndex op) { return accesses.clash(held, op); };
  // An operation that failed has done the harm already. Otherwise a later one is surer, as all before it are then done.
  take(early.begin(), early.end(), [&](OpIndex op) { return went_wrong(op) && clashes(op); });
  take(early.rbegin(), early.rend(), clashes);
  take(early.begin(), early.end(), went_wrong);
  take(early.begin(), early.end(), [&](OpIndex op) { return run.ops()[op].family == Family::kExit; });
  take(others.rbegin(), others.rend(),
       [&](OpIndex op) { return run.ordinal(op) < 2 && run.ops()[op].family != Family::kSleep; });
  return found;
}

std::optional<OpIndex> start_of_party(const IndexedTrace& run, OpIndex op, OpIndex held) {
  const std::vector<Op>& ops = run.ops();
  const Op& own = ops[op];
  const auto first = std::ranges::find_if(ops, [&](const Op& other) {
    return other.actor.pid == own.actor.pid && other.process == own.process &&
           (own.actor.pid != ops[held].actor.pid || other.actor.id() == own.actor.id());
  });
  const auto index = static_cast<OpIndex>(first - ops.begin());
  return index == op || own.actor.id() == ops[held].actor.id() ? std::nullopt : std::optional(index);
}

}  // namespace miscue
