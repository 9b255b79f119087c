#pragma once

#include <unordered_map>

#include "runner/linux/tracer/tracer.h"
#include "runner/model/trace.h"
#include "runner/run/workspace.h"

namespace miscue {

/// Writes down every operation of every family, for `trace` and `hunt`, and hands each on to the scenario's points.
class Observer final : public CallListener {
 public:
  static constexpr size_t kMostOps = 1'500'000;

  /// `start` is when the run began.
  Observer(const Workspace& workspace, CallListener& points, Clock::time_point start, Trace& trace)
      : workspace_(workspace), points_(points), start_(start), trace_(trace) {}

  [[nodiscard]] Interest interest() const override;
  void on_call(std::span<const Operation> meanings, const std::shared_ptr<Call>& call) override;
  [[nodiscard]] bool needs_name_of(const Operation& /*open*/) const override { return true; }

  /// A thread has come to a named point.
  void on_visit(pid_t thread, const OperationRecord& visit);

 private:
  /// Null if there is no more room.
  Trace::Op* add(pid_t thread, const OperationRecord& seen);
  void end(size_t index, const RawCall& call, int64_t result);
  Trace::Word word(const std::string& text);
  [[nodiscard]] int64_t now() const;

  const Workspace& workspace_;
  CallListener& points_;
  Clock::time_point start_;
  Trace& trace_;
  std::unordered_map<std::string, Trace::Word> words_ = {{"", 0}};
};

}  // namespace miscue
