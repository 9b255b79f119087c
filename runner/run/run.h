#pragma once

#include <functional>

#include "runner/run/scheduler/scheduler.h"

namespace miscue {

/// One run of a scenario, from its set-up to its checks. Whatever is still alive afterwards is the caller's to end.
class Run {
 public:
  /// Adds to a poller whatever can call the run off. Its callbacks do that by throwing.
  using Alarms = std::function<void(Poller&)>;

  Run(const Request& request, Alarms alarms, RunRecord& record);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// Throws if the run cannot be set up.
  void play();

 private:
  /// Keeps everything going until `is_over` says so. Returns false if the deadline came first.
  bool keep_until(const std::function<bool(Poller&)>& is_over, Clock::time_point deadline);
  [[nodiscard]] int64_t now_us() const;

  void set_up();
  void run_program();
  void find_leaks();
  void inspect();
  std::vector<Grade> grade(const Checks& checks);

  const Request& request_;
  Alarms alarms_;
  RunRecord& record_;
  Clock::time_point start_ = Clock::now();
  Scenario scenario_;
  Workspace workspace_;
  Tracer tracer_;
  MatchCounter counter_;
  TraceWriter trace_{record_.trace, start_};
  Children children_;
  Checker checker_;
  RunContext run_;
  Scheduler scheduler_;
  SourceContext for_sources_;
  std::vector<std::unique_ptr<PointSource>> sources_;
};

}  // namespace miscue
