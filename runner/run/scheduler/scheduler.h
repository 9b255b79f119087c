#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>

#include "runner/model/order.h"
#include "runner/points/source.h"
#include "runner/run/request.h"
#include "runner/run/scheduler/actions.h"
#include "runner/run/scheduler/order_log.h"
#include "runner/run/scheduler/stall_watch.h"

namespace miscue {

/// Carries out what the order machine decides, and tells it and the log what happened.
class Scheduler final : public ArrivalListener {
 public:
  /// `start` is when the run began.
  Scheduler(RunContext& run, const Request& request, Phrases phrases, Clock::time_point start);

  /// The program has started.
  void begin();

  void arrive(const std::shared_ptr<Arrival>& arrival) override;
  void done(const Arrival& arrival, bool counts) override;
  void leave(const Arrival& arrival) override;
  void lose(const Arrival& arrival) override;
  void note_activity() override { stall_watch_.note_progress(); }

  void turn(Poller& poller);

  /// Whether every point has matched and every entry has happened in its turn.
  [[nodiscard]] bool has_forced_all() const { return log_.has_forced_all(); }
  /// Nothing unless every thread is stuck, with none of them waiting for the runner.
  [[nodiscard]] std::optional<BlockedProof::Snapshot> snapshot_if_all_stuck(Duration horizon) const;

  /// The program has ended.
  void close();
  /// Whether, after that, nothing is still under way that could finish an entry.
  bool is_settled(Poller& poller) const;

  /// Writes down the order as it stands. Later arrivals are neither held nor changed.
  void conclude(RunRecord& record);
  /// After that, lets go of those that are still held.
  void release_all();

  /// What the threads that are not held are doing.
  [[nodiscard]] std::vector<Waiter> waiters() const { return blocked_proof().waiters(); }

 private:
  /// One arrival, for as long as it is our business.
  struct Pending {
    enum class State { kHeld, kDelayed, kRunning, kDone, kHeldOnReturn };

    std::shared_ptr<Arrival> arrival;
    /// Whether the order machine knows of it.
    bool ordered = false;
    State state = State::kHeld;
    Clock::time_point delayed_until;

    [[nodiscard]] bool is_held() const { return state == State::kHeld || state == State::kHeldOnReturn; }
  };

  /// For `--debug`.
  void tell(const Arrival& arrival, std::string_view what) const;
  Pending* find(const Arrival& arrival);
  Pending* find_ordered(PointId point);
  /// Of a point with `nth: every`, the order knows only the first arrival. The others wait for as long as that one
  /// does.
  void start_later_arrivals(PointId point);
  /// Whether it has started, and can get no further for now.
  [[nodiscard]] bool has_come_to_rest(const Pending& pending) const;
  void finish_deliveries_to(const Actor& held);
  void carry_out(const Moves& moves);
  void make(Move move);
  void start(Pending& pending);
  void resume(Pending& pending);
  void end_hold(const Pending& pending);
  /// `loss` is why any point's entry is lost, if that is not its thread's doing.
  void note_fates(const char* loss = nullptr);
  bool step_actions(Poller& poller);
  bool step_pending(Poller& poller);
  bool watch_for_stall(Poller& poller);
  [[nodiscard]] bool is_delaying(size_t chain) const;
  [[nodiscard]] std::optional<Duration> hold_for_next(size_t chain) const;
  [[nodiscard]] BlockedProof blocked_proof(std::optional<Duration> horizon = std::nullopt) const;

  RunContext& run_;
  Phrases phrases_;
  const Scenario& scenario_;
  const Request& request_;
  Order order_;
  std::deque<Move> moves_;
  std::list<Pending> pending_;
  std::map<size_t, std::unique_ptr<Action>> actions_;
  StallWatch stall_watch_;
  Backoff block_checks_;
  bool closed_ = false;
  bool concluded_ = false;

  OrderLog log_;
};

}  // namespace miscue
