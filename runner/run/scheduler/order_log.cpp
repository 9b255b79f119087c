#include "runner/run/scheduler/order_log.h"

#include <algorithm>

namespace miscue {

OrderLog::OrderLog(const Scenario& scenario, Clock::time_point start)
    : scenario_(scenario), start_(start), points_(scenario.points.size()), held_since_(points_.size()) {
  for (const std::vector<Entry>& list : scenario.order) entries_.emplace_back(list.size());
}

void OrderLog::arrive(const Arrival& arrival) {
  PointRecord& point = points_[arrival.point];
  if (!point.matched) {
    point.operation = arrival.operation;
    point.at_us = stamps_.next();
  }
  // A point that asks for a result has not matched until it gets it.
  point.matched = point.matched || !scenario_.points[arrival.point].result();
  if (!scenario_.points[arrival.point].every || !times_.contains({arrival.point, Stage::kReached}))
    pass(arrival.point, Stage::kReached);
}

void OrderLog::done(const Arrival& arrival, bool counts) {
  PointRecord& point = points_[arrival.point];
  if (!point.matched || point.operation.result.empty()) point.operation = arrival.operation;
  point.matched = point.matched || counts;
  if (counts) return;
  // The times were those of an operation that is not the point after all.
  for (const Stage stage : {Stage::kReached, Stage::kBlocked}) times_.erase({arrival.point, stage});
}

void OrderLog::pass(PointId point, Stage stage) {
  // An operation that ends without having to wait satisfies "x.blocked" too.
  if (stage == Stage::kDone) times_.try_emplace({point, Stage::kBlocked}, stamps_.next());
  times_[{point, stage}] = stamps_.next();
}

void OrderLog::end_hold(PointId point) { points_[point].holds.push_back({held_since_[point], stamps_.next()}); }

void OrderLog::note_delay(const Arrival& arrival, Duration delay) {
  Delays& delays = points_[arrival.point].delays;
  const int64_t now = stamps_.next();
  // What comes before a thread's first delay is its start, which is work and no sleep.
  if (!delayed_.emplace(arrival.point, arrival.operation.actor.id()).second)
    delays.longest_gap_us = std::max(delays.longest_gap_us, now - delays.last_end_us);
  delays.last_end_us = now + delay.count();
  if (delays.count++ == 0) delays.first_end_us = delays.last_end_us;
}

std::optional<int64_t> OrderLog::time_of(EntryId entry) const {
  const auto* moment = std::get_if<Moment>(&scenario_.order[entry.chain][entry.index]);
  const auto found = moment != nullptr ? times_.find({moment->point, moment->stage}) : times_.end();
  return found != times_.end() ? std::optional(found->second) : std::nullopt;
}

void OrderLog::settle(EntryId entry, Fate fate) {
  EntryRecord& record = entries_[entry.chain][entry.index];
  record.fate = fate;
  // Once a list is lifted, its cursor may come to an entry long after that happened.
  record.at_us = (fate == Fate::kLate ? time_of(entry) : std::nullopt).value_or(stamps_.next());
}

void OrderLog::note_wait(EntryId entry, Clock::time_point since, Duration hold, Duration starved) {
  const auto from = std::chrono::duration_cast<Duration>(since - start_);
  entries_[entry.chain][entry.index].wait = {from.count(), hold.count(), starved.count()};
}

void OrderLog::give_up(EntryId entry, Ground ground, std::vector<Waiter> waiters) {
  stalls_.push_back({entry.chain, entry.index, ground, stamps_.next(), std::move(waiters)});
}

std::optional<pid_t> OrderLog::process_of(PointId point) const {
  return points_[point].matched ? std::optional(points_[point].operation.actor.pid) : std::nullopt;
}

bool OrderLog::has_forced_all() const {
  for (PointId id = 0; id < points_.size(); ++id) {
    if (!points_[id].matched || (scenario_.points[id].inject && !points_[id].injected)) return false;
  }
  return stalls_.empty() && std::ranges::all_of(entries_, [](const std::vector<EntryRecord>& list) {
           return std::ranges::count(list, Fate::kInTurn, &EntryRecord::fate) == std::ssize(list);
         });
}

void OrderLog::conclude(RunRecord& record, const std::function<std::string(PointId)>& why_pending) const {
  record.points = points_;
  record.entries = entries_;
  record.stalls = stalls_;
  for (size_t chain = 0; chain < entries_.size(); ++chain) {
    for (size_t index = 0; index < entries_[chain].size(); ++index) {
      EntryRecord& entry = record.entries[chain][index];
      const auto* moment = std::get_if<Moment>(&scenario_.order[chain][index]);
      const std::optional<int64_t> time = time_of({chain, index});
      if (entry.wait) entry.wait->came_us = moment == nullptr && entry.fate != Fate::kPending ? entry.at_us : time;
      // Behind an entry that never came, a lifted list's cursor has not been over those that did.
      if (entry.fate != Fate::kPending || moment == nullptr || !points_[moment->point].matched) continue;
      entry.fate = time ? Fate::kLate : Fate::kPending;
      entry.at_us = time.value_or(0);
      if (!time) entry.detail = why_pending(moment->point);
    }
  }
}

}  // namespace miscue
