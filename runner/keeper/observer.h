#pragma once

#include "runner/keeper/workspace.h"
#include "runner/trace/tracer.h"

namespace miscue {

/// Writes down every operation of every family, for `miscue trace`.
class Observer final : public CallListener {
 public:
  static constexpr size_t kMostSightings = 200'000;

  Observer(const Workspace& workspace, RunRecord& record) : workspace_(workspace), record_(record) {}

  [[nodiscard]] Interest interest() const override;
  void on_call(std::span<const Operation> meanings, const std::shared_ptr<Call>& call) override;
  [[nodiscard]] bool needs_name_of(const Operation& /*open*/) const override { return true; }

 private:
  const Workspace& workspace_;
  RunRecord& record_;
};

}  // namespace miscue
