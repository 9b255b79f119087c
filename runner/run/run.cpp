#include "runner/run/run.h"

#include <unistd.h>

#include <algorithm>

#include "runner/linux/proc.h"
#include "runner/linux/process_tree.h"
#include "runner/log/log.h"
#include "runner/model/run_clock.h"
#include "runner/run/checker.h"
#include "runner/run/context.h"
#include "runner/run/installed_clis.h"
#include "runner/run/scheduler/early_end.h"
#include "runner/run/scheduler/scheduler.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// An unforced run has neither the order nor the points.
Scenario scenario_to_play(const Request& request) {
  Scenario scenario = request.file.scenario;
  if (request.unforced) {
    scenario.order.clear();
    scenario.points.clear();
  }
  return scenario;
}

std::set<std::string> ordered_names(const Scenario& scenario) {
  std::set<std::string> names;
  for (PointId id = 0; id < scenario.points.size(); ++id) {
    if (scenario.points[id].is_named() && scenario.orders(id)) names.insert(scenario.points[id].name);
  }
  return names;
}

std::set<PointId> watched_for_block(const Scenario& scenario) {
  std::set<PointId> points;
  for (const Chain& chain : chains_of(scenario.order)) {
    for (const std::optional<Moment>& entry : chain) {
      if (entry && entry->stage == Stage::kBlocked) points.insert(entry->point);
    }
  }
  return points;
}

/// What an experiment holds for longer than the scenario would is not taken from the program's time.
Duration time_added(const Holds& holds, const Scenario& scenario) {
  Duration added{};
  for (const auto& [entry, hold] : holds) added += hold - std::min(hold, patience_for(scenario, entry).value_or(hold));
  return added;
}

bool is_busy(const Descendant& process) { return std::ranges::any_of(proc::threads(process.pid()), proc::is_busy); }

void add_outputs(const std::string& prefix, const Child& child, RunRecord& record) {
  if (child.out.size() > 0) record.outputs.push_back({prefix + "stdout", child.out.tail(), child.out.size()});
  if (child.err.size() > 0) record.outputs.push_back({prefix + "stderr", child.err.tail(), child.err.size()});
}

class Run {
 public:
  Run(const Request& request, Alarms alarms, RunRecord& record)
      : request_(request),
        alarms_(std::move(alarms)),
        record_(record),
        scenario_(scenario_to_play(request)),
        workspace_(scenario_, request),
        counter_(scenario_.points),
        children_(workspace_, tracer_, request.attached),
        checker_(scenario_, workspace_, children_),
        run_{scenario_, workspace_, children_, checker_, tracer_},
        scheduler_(run_, request, Phrases(record), start_),
        for_sources_{.points = scenario_.points,
                     .links = scenario_.links,
                     .browser = scenario_.browser,
                     .ordered_names = ordered_names(request.file.scenario),
                     .watched_for_block = watched_for_block(scenario_),
                     .folder = workspace_.root(),
                     .state = workspace_.state(),
                     .plain_state_path = [this] { return workspace_.plain_state_path(); },
                     .lookup = workspace_.lookup(),
                     .cwd = workspace_.cwd(),
                     .command_of = [this](pid_t pid) { return children_.command_of(pid); },
                     .tracer = tracer_,
                     .counter = counter_,
                     .scheduler = scheduler_,
                     .trace = request.observe ? &trace_ : nullptr,
                     .steps = request.steps ? &*request.steps : nullptr,
                     .start = start_,
                     .phrases = Phrases(record)},
        sources_(make_sources(for_sources_)) {
    checker_.heed(alarms_);
    workspace_.furnish(scenario_, request, [this](Environment& environment) {
      for (const auto& source : sources_) source->extend(environment);
    });
    installed_.emplace(scenario_.agents, workspace_.cwd(), request.test != 0 ? request.test : getpid());
    for (const auto& source : sources_) source->arm();
    for (const auto& source : sources_) source->amend(workspace_.surroundings());
    for (const Point& point : log::is_debugging() ? scenario_.points : std::vector<Point>())
      log::debug(cat("point ", quote(point.name), ": looking for ", flow(write_point(point, scenario_.points))));
    record_.unforced = request.unforced;
    record_.is_fixture = request.attached;
    record_.folders = workspace_.named_folders();
  }

  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  // Before the sockets close, which would let the agents that are held go on.
  ~Run() { end_children(); }

  void play() {
    set_up();
    run_program();
    if (workspace_.is_full()) record_.warnings.emplace_back("the disk of TMPDIR is full, which may be what went wrong");
    inspect();
    record_.duration_us = micros_since(start_);
  }

 private:
  /// Keeps everything going until `is_over` says so. Returns false if the deadline came first.
  bool keep_until(const std::function<bool(Poller&)>& is_over, Clock::time_point deadline) {
    for (;;) {
      Poller poller;
      children_.reap(poller);
      run_.services.follow_daemons(children_);
      scheduler_.turn(poller);
      if (is_over(poller)) return true;
      if (poller.is_due(deadline)) return false;
      alarms_(poller);
      children_.watch(poller);
      if (run_.program && !run_.program->exit) installed_->watch(poller);
      for (const auto& source : sources_) source->watch(poller);
      poller.wait();
    }
  }

  void set_up() {
    const Clock::time_point deadline = start_ + scenario_.timeout;
    const std::string after = " after " + format_duration(scenario_.timeout);
    workspace_.start_servers(children_);
    for (const Command& command : scenario_.setup) {
      const std::shared_ptr<const Child> child = children_.start(command, Owner::runner());
      keep_until([&child](Poller&) { return child->exit.has_value(); }, deadline);
      if (child->exit == 0) continue;
      throw std::runtime_error(
          cat("the setup command ", quote(command.is_shell_line() ? command.line : command.args[0].source),
              child->exit ? cat(" exited ", *child->exit) : " was still running" + after, child->last_words()));
    }
    for (const Service& service : scenario_.services) {
      ServiceStart start(service, run_);
      if (keep_until([&start](Poller& poller) { return start.is_ready(poller); }, deadline)) continue;
      throw std::runtime_error(cat(start.complaint(), after, run_.services.latest().at(service.name)->last_words()));
    }
  }

  void run_program() {
    std::vector<const Checks*> checks = scenario_.all_checks();
    std::erase_if(checks, [this](const Checks* one) {
      return std::ranges::any_of(scenario_.services, [one](const Service& service) { return &service.ready == one; });
    });
    run_.program = children_.start(*scenario_.run, Owner::program(), checks);
    scheduler_.begin();

    const Clock::time_point deadline = start_ + scenario_.timeout + time_added(request_.holds, scenario_);
    EarlyEnd early_end(run_, scheduler_, std::chrono::ceil<Duration>(deadline - start_));
    record_.ended_early =
        keep_until(
            [&](Poller& poller) { return run_.program->exit || (!request_.runs_to_end && early_end.has_come(poller)); },
            deadline) &&
        !run_.program->exit;
    record_.exit_us = micros_since(start_);
    const bool ended = run_.program->exit.has_value();
    if (ended) scheduler_.close();
    record_.timed_out = ended ? !keep_until([this](Poller& poller) { return scheduler_.is_settled(poller); }, deadline)
                              : !record_.ended_early || early_end.is_hang();
    record_.exit = run_.program->exit.value_or(128 + SIGKILL);
    if (record_.timed_out) record_.waiters = scheduler_.waiters();

    if (!scenario_.services.empty()) record_.deaths = run_.services.deaths(checker_.history());
    scheduler_.conclude(record_);
    for (PointId id = 0; id < record_.points.size(); ++id) record_.points[id].fitting = counter_.count(id);
    try {
      for (const auto& source : sources_) source->conclude(record_);
    } catch (const ProgramTrouble& trouble) {
      const std::string words = run_.program->last_words();
      throw std::runtime_error(cat(trouble.what(), words.empty() ? "" : "\nthe program printed", words));
    }
    if (ended) find_leaks();
  }

  void find_leaks() {
    const auto left_behind = [this] {
      return Descendant::find([this](pid_t pid) { return children_.owner_of(pid) == Owner::program(); });
    };
    // One that has been told to go, or is on its way out, is not a leak. It is one once it has settled down to stay.
    const bool matters =
        std::ranges::any_of(scenario_.all_checks(), [](const Checks* checks) { return checks->leaks.has_value(); });
    std::vector<Descendant> leaks = left_behind();
    // Most go within a millisecond. One that is busy gets 2 s if a check counts leaks, and else hardly holds up the
    // run.
    Backoff backoff(200us, 10ms);
    int quiet_looks = 0;
    const auto have_settled = [&](Poller& poller) {
      if (leaks.empty() || !backoff.is_due(poller)) return leaks.empty();
      leaks = left_behind();
      quiet_looks = std::ranges::any_of(leaks, is_busy) ? 0 : quiet_looks + 1;
      return leaks.empty() || quiet_looks == 2;
    };
    if (!leaks.empty()) keep_until(have_settled, Clock::now() + (matters ? 2s : 50ms));
    for (const Descendant& leak : leaks) record_.leaks.push_back(shorten(proc::command_line(leak.pid()), kKiB));
  }

  void inspect() {
    // A check's command may ask a service, or whatever setup started. The program's own processes must not go on.
    const bool has_command = scenario_.expect.command || (scenario_.bug && scenario_.bug->shows.command);
    const bool asks_the_living = has_command || scenario_.expect.port || (scenario_.bug && scenario_.bug->shows.port);
    if (asks_the_living) {
      Backoff backoff(200us, 10ms);
      keep_until(
          [&](Poller& poller) {
            (void)backoff.is_due(poller);
            const auto left =
                Descendant::find([this](pid_t pid) { return children_.owner_of(pid) == Owner::program(); });
            return std::ranges::count_if(left, [](const Descendant& one) { return one.signal(SIGKILL); }) == 0;
          },
          Clock::now() + 10s);
      scheduler_.release_all();
    } else {
      end_children();
    }
    record_.expect = grade(scenario_.expect);
    if (scenario_.bug) record_.shows = grade(scenario_.bug->shows);
    if (!scenario_.agents.empty()) account_for_agents(scenario_, checker_.history(), start_, record_);
    for (const std::string& agent : record_.uncalled) {
      if (const std::optional<std::string> path = installed_->suspect_for(agent))
        record_.warnings.push_back(
            cat(*path, " may have run in place of the fake, if it came first on the child's PATH"));
    }

    add_outputs("", *run_.program, record_);
    for (const auto& [name, service] : run_.services.latest()) {
      add_outputs(service->exit ? cat(name, " (exited ", *service->exit, ") ") : name + " ", *service, record_);
    }
  }

  std::vector<Grade> grade(const Checks& checks) {
    std::vector<Grade> grades = checker_.grade(checks, run_.program.get());
    if (checks.command) {
      const std::shared_ptr<const Child> command = checker_.start_command(*checks.command);
      keep_until([&command](Poller&) { return command->exit.has_value(); }, Clock::now() + scenario_.timeout);
      // Taken as "the bug does not show", it would let the run pass.
      if (!command->exit && &checks != &scenario_.expect)
        throw std::runtime_error(cat("the command of \"bug.shows\" did not end in time", command->last_words()));
      grades.push_back(Checker::grade_command(*checks.command, *command));
    }
    return grades;
  }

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
  PointSources sources_;
  std::optional<InstalledClis> installed_;
};

}  // namespace

void play(const Request& request, const Alarms& alarms, RunRecord& record) { Run(request, alarms, record).play(); }

}  // namespace miscue
