#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "runner/linux/poller.h"
#include "runner/points/link/framer.h"

namespace miscue {

/// A unit that has become a point. The link and whoever directs it leave each other word here, and neither calls into
/// the other's work while that is half done.
struct HeldUnit {
  /// Set to let the unit pass, and then to let what follows it pass.
  bool may_go = false;
  bool may_leave = false;
  std::optional<LinkFault> fault;

  /// It has been read, or its fault has happened.
  std::function<void()> on_done;
  /// Its connection ended first.
  std::function<void()> on_lost;
  std::function<void()> on_fault;
  /// Set by the link: whether it has done its part, and waits for one of the programs.
  std::function<bool()> is_waiting;
};

/// Decides which of a link's units become points.
class Interceptor {
 public:
  /// How much of a unit it must see before it can tell.
  enum class Need { kNothing, kStart, kWhole };

  virtual ~Interceptor() = default;

  [[nodiscard]] virtual Need need_of(const Unit& unit) = 0;

  /// Null if the unit is to pass as it is.
  virtual std::shared_ptr<HeldUnit> offer(const Unit& unit) = 0;

  /// Only the first warning on each topic is kept.
  virtual void warn(std::string_view topic, std::string text) = 0;
};

/// What a link waits for, until its next turn.
struct Waits {
  Poller& poller;
  Backoff& backoff;

  /// For something that gives no sign when it changes.
  void for_a_moment() { (void)backoff.is_due(poller); }
};

}  // namespace miscue
