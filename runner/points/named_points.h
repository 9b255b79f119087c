#pragma once

#include <list>
#include <memory>
#include <set>

#include "runner/director/director.h"
#include "runner/order/tally.h"
#include "runner/points/observer.h"
#include "runner/stage/page_door.h"
#include "runner/trace/selector.h"

namespace miscue {

/// Serves the points that announce themselves by name: agents' holds and marks, `miscue point`, and the client
/// libraries. The protocol is in docs/protocol.md.
class NamedPoints {
 public:
  /// The holds with the names in `ordered` need no release, even in a run that enforces no order.
  NamedPoints(Stage& stage, std::set<std::string> ordered, Tally& tally, Director& director);

  /// Tells the observer of every visit.
  void report_to(Observer& observer) { observer_ = &observer; }

  void watch(Poller& poller);

  /// Adds, for each point that never came, the names that did and are like it.
  void conclude(RunRecord& record) const;

 private:
  class Visitor;

  void hear(const std::shared_ptr<Visitor>& visitor);
  void greet(const std::shared_ptr<Visitor>& visitor, const std::string& line);
  void pass_gate(const std::shared_ptr<Visitor>& visitor, Poller& poller);
  void admit(const std::shared_ptr<Visitor>& visitor);

  Stage& stage_;
  std::set<std::string> ordered_;
  Tally& tally_;
  Director& director_;
  Observer* observer_ = nullptr;
  std::map<std::string, std::pair<PointId, Selector>> points_;
  Fd listener_;
  std::optional<PageBridges> pages_;
  std::list<std::shared_ptr<Visitor>> visitors_;
  std::map<std::string, Sighting> seen_;
};

}  // namespace miscue
