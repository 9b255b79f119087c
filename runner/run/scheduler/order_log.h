#pragma once

#include <functional>
#include <map>
#include <set>

#include "runner/model/run_clock.h"
#include "runner/model/run_record.h"
#include "runner/points/source.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// What the scheduler writes down of each point and each entry, for the run's record.
class OrderLog {
 public:
  /// `start` is when the run began.
  OrderLog(const Scenario& scenario, Clock::time_point start);

  void arrive(const Arrival& arrival);
  /// `counts` is false if the result is not the one that the point asks for.
  void done(const Arrival& arrival, bool counts);
  /// A point of the order has come to this phase.
  void pass(PointId point, Stage stage);
  void begin_hold(PointId point) { held_since_[point] = stamps_.next(); }
  void end_hold(PointId point);
  /// The arrival's delay begins now.
  void note_delay(const Arrival& arrival, Duration delay);
  void note_injection(PointId point) { points_[point].injected = true; }

  void settle(EntryId entry, Fate fate);
  void explain(EntryId entry, std::string detail) { entries_[entry.chain][entry.index].detail = std::move(detail); }
  /// Threads have been held for this entry since then, and will be for at most `hold`.
  void note_wait(EntryId entry, Clock::time_point since, Duration hold, Duration starved);
  void give_up(EntryId entry, Ground ground, std::vector<Waiter> waiters);

  /// The process that matched the point, if one has.
  [[nodiscard]] std::optional<pid_t> process_of(PointId point) const;

  /// Whether every point has matched and every entry has happened in its turn.
  [[nodiscard]] bool has_forced_all() const;

  /// `why_pending` says what an ordered point's thread is still doing, or nothing if it has none.
  void conclude(RunRecord& record, const std::function<std::string(PointId)>& why_pending) const;

 private:
  [[nodiscard]] std::optional<int64_t> time_of(EntryId entry) const;

  const Scenario& scenario_;
  Clock::time_point start_;
  Stamps stamps_{start_};
  std::vector<PointRecord> points_;
  std::vector<int64_t> held_since_;
  std::map<std::pair<PointId, Stage>, int64_t> times_;
  std::set<std::pair<PointId, ActorId>> delayed_;
  std::vector<std::vector<EntryRecord>> entries_;
  std::vector<Stall> stalls_;
};

}  // namespace miscue
