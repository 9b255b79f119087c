#pragma once

#include <memory>

#include "runner/run/checker.h"
#include "runner/run/services.h"

namespace miscue {

/// The processes of one run, and the means to start and to look at them.
struct RunContext {
  const Scenario& scenario;
  const Workspace& workspace;
  Children& children;
  Checker& checker;
  /// Null if nothing is traced.
  const Tracer* tracer = nullptr;

  /// Null until it has started.
  std::shared_ptr<const Child> program;
  Services services;
};

}  // namespace miscue
