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
  const Tracer& tracer;

  /// Null until it has started.
  std::shared_ptr<const Child> program;
  Services services;
};

}  // namespace miscue
