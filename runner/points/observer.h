#pragma once

#include <unordered_map>

#include "runner/stage/workspace.h"
#include "runner/trace/observation.h"
#include "runner/trace/tracer.h"

namespace miscue {

/// Writes down every operation of every family, for `trace` and `hunt`, and hands each on to the scenario's points.
class Observer final : public CallListener {
 public:
  static constexpr size_t kMostOps = 1'500'000;

  /// `start` is when the run began.
  Observer(const Workspace& workspace, CallListener& points, Clock::time_point start, Observation& observation)
      : workspace_(workspace), points_(points), start_(start), observation_(observation) {}

  [[nodiscard]] Interest interest() const override;
  void on_call(std::span<const Operation> meanings, const std::shared_ptr<Call>& call) override;
  [[nodiscard]] bool needs_name_of(const Operation& /*open*/) const override { return true; }

  /// A thread has come to a named point.
  void on_visit(pid_t thread, const Sighting& visit);

 private:
  /// Null if there is no more room.
  Observation::Op* add(pid_t thread, const Sighting& seen);
  void end(size_t index, const RawCall& call, int64_t result);
  Observation::Word word(const std::string& text);
  [[nodiscard]] int64_t now() const;

  const Workspace& workspace_;
  CallListener& points_;
  Clock::time_point start_;
  Observation& observation_;
  std::unordered_map<std::string, Observation::Word> words_ = {{"", 0}};
};

}  // namespace miscue
