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

/// A service on its way to being ready.
class ServiceStart {
 public:
  ServiceStart(const Service& service, RunContext& run);

  /// Throws if it never will be.
  bool is_ready(Poller& poller);

  /// Says that it is not ready, and why.
  [[nodiscard]] std::string complaint() const;

 private:
  const Service& service_;
  std::shared_ptr<const Child> child_;
  const Children& children_;
  CheckPoller ready_;
};

}  // namespace miscue
