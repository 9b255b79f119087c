#pragma once

#include <map>
#include <memory>

#include "runner/stage/inspector.h"

namespace miscue {

/// The processes of one run, and the means to start and to look at them.
struct Stage {
  const Scenario& scenario;
  const Workspace& workspace;
  Children& children;
  Inspector& inspector;
  /// Null if nothing is traced.
  const Tracer* tracer = nullptr;

  /// Null until it has started.
  std::shared_ptr<const Child> program;
  /// The latest start of each.
  std::map<std::string, std::shared_ptr<const Child>> services;
};

}  // namespace miscue
