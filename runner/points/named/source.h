#pragma once

#include <list>
#include <memory>
#include <set>

#include "runner/points/match_counter.h"
#include "runner/points/named/browser.h"
#include "runner/points/syscall/matcher.h"
#include "runner/points/syscall/observer.h"
#include "runner/run/scheduler/scheduler.h"

namespace miscue {

/// Serves the points that announce themselves by name: agents' holds and marks, `miscue point`, and the client
/// libraries. The protocol is in docs/protocol.md.
class NamedPoints {
 public:
  /// The holds with the names in `ordered` need no release, even in a run that enforces no order.
  NamedPoints(RunContext& run, std::set<std::string> ordered, MatchCounter& counter, Scheduler& scheduler);

  /// Tells the observer of every visit.
  void report_to(Observer& observer) { observer_ = &observer; }

  void watch(Poller& poller);

  /// Adds, for each point that never came, the names that did and are like it.
  void conclude(RunRecord& record) const;

 private:
  class Client;

  void hear(const std::shared_ptr<Client>& client);
  void greet(const std::shared_ptr<Client>& client, const std::string& line);
  void join_queue(const std::shared_ptr<Client>& client, Poller& poller);
  void admit(const std::shared_ptr<Client>& client);

  RunContext& run_;
  std::set<std::string> ordered_;
  MatchCounter& counter_;
  Scheduler& scheduler_;
  Observer* observer_ = nullptr;
  std::map<std::string, std::pair<PointId, Selector>> points_;
  Fd listener_;
  std::optional<BrowserBridges> pages_;
  std::list<std::shared_ptr<Client>> clients_;
  std::map<std::string, OperationRecord> seen_;
};

}  // namespace miscue
