#pragma once

#include <variant>

#include "runner/points/code/selector.h"
#include "runner/points/link/selector.h"
#include "runner/points/named/selector.h"
#include "runner/points/syscall/selector.h"

namespace miscue {

template <typename... Selectors>
struct KindTable {
  using Selector = std::variant<Selectors...>;
  using Fault = std::variant<std::monostate, typename Selectors::Fault...>;

  /// Calls `visit` with an empty selector of each kind.
  template <typename Visit>
  static void for_each(Visit visit) {
    (visit(Selectors()), ...);
  }
};

/// Every kind of point. A point that no kind's key picks is of the first.
using PointKinds = KindTable<NamedSelector, SyscallSelector, CodeSelector, LinkSelector>;

}  // namespace miscue
