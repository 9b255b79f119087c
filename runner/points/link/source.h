#pragma once

#include <list>
#include <map>

#include "runner/points/link/connection.h"
#include "runner/points/link/listeners.h"
#include "runner/points/match_counter.h"
#include "runner/run/scheduler/scheduler.h"

namespace miscue {

/// Runs one link, and finds the scenario's points among what passes on it.
class LinkPoints final : public Interceptor {
 public:
  /// `link` is its index in the scenario.
  LinkPoints(size_t link, const RunContext& run, MatchCounter& counter, Scheduler& scheduler);

  void watch(Poller& poller);

  /// Adds its warnings, the mishaps that happened, and for each point that never matched what passed in its place.
  void conclude(RunRecord& record) const;

  [[nodiscard]] Need need_of(const Unit& unit) override;
  std::shared_ptr<HeldUnit> offer(const Unit& unit) override;
  void warn(std::string_view topic, std::string text) override;

 private:
  class Turn;

  struct Search {
    PointId point;
    const Traffic& traffic;
    /// Its filter, without what that asks of the text.
    MessageFilter of_start;
    bool had_mishap = false;
  };

  [[nodiscard]] bool may_fit(const Search& search, const Unit& unit) const;
  std::shared_ptr<HeldUnit> match(const Unit& unit, bool has_text);
  [[nodiscard]] OperationRecord record_of(const Unit& unit) const;
  void remember(const Unit& unit);

  const RunContext& run_;
  const Link& link_;
  const LinkListeners& listeners_;
  MatchCounter& counter_;
  Scheduler& scheduler_;
  std::vector<Search> searches_;
  Route route_;
  std::list<Connection> connections_;
  std::list<Connection> ended_;
  bool has_had_client_ = false;
  Backoff backoff_;
  /// Whether the director has been told anything since the last wait. It may then have let any unit go.
  bool has_news_ = false;
  std::map<std::string, std::string> warnings_;
  std::map<Traffic::Kind, std::vector<OperationRecord>> seen_;
};

}  // namespace miscue
