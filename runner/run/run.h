#pragma once

#include <functional>

#include "runner/points/link/source.h"
#include "runner/points/named/source.h"
#include "runner/points/native/source.h"
#include "runner/points/syscall/observer.h"
#include "runner/points/syscall/source.h"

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
  std::set<std::string> ordered_names_;
  Workspace workspace_;
  MatchCounter counter_;
  SystemPoints system_points_;
  CodePoints code_points_;
  Observer observer_;
  std::unique_ptr<Tracer> tracer_;
  Children children_;
  Checker checker_;
  RunContext run_;
  Scheduler scheduler_;
  NamedPoints named_points_;
  std::list<LinkPoints> links_;
};

}  // namespace miscue
