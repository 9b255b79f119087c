#pragma once

#include "runner/run/context.h"

namespace miscue {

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
