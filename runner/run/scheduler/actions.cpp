#include "runner/run/scheduler/actions.h"

#include <algorithm>

#include "runner/linux/process_tree.h"
#include "runner/run/context.h"
#include "runner/verdict/patience.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// Signals the processes that a test picks, and for KILL waits until they are gone.
class Signaller {
 public:
  explicit Signaller(RunContext& run) : run_(run) {}

  /// Returns whether any process took the signal.
  bool send(const std::function<bool(pid_t)>& choose, int signal) {
    bool any = false;
    for (Descendant& target : Descendant::find(choose)) {
      run_.services.note_signal(run_.children.owner_of(target.pid()));
      if (!target.signal(signal)) continue;
      any = true;
      signalled_.push_back(target.pid());
      if (signal == SIGKILL) dying_.push_back(std::move(target));
    }
    return any;
  }

  /// They are seen to be gone in the poller's wait, and the keeper reaps after each wait, so by then their parents
  /// know.
  bool is_over(Poller& poller) {
    if (std::exchange(last_is_gone_, false)) dying_.pop_back();
    if (!dying_.empty()) poller.on_readable(dying_.back().fd(), [this] { last_is_gone_ = true; });
    return dying_.empty();
  }

  [[nodiscard]] const std::vector<pid_t>& signalled() const { return signalled_; }

 private:
  RunContext& run_;
  std::vector<pid_t> signalled_;
  std::vector<Descendant> dying_;
  bool last_is_gone_ = false;
};

std::function<bool(pid_t)> members_of(const std::string& service, const RunContext& run) {
  return [&run, owner = Owner::service(service)](pid_t pid) { return run.children.owner_of(pid) == owner; };
}

class Running final : public Action {
 public:
  Running(const action::Run& entry, RunContext& run) : child_(run.checker.start_command(entry.command)) {
    run.services.note_command();
  }

  State step(Poller& /*poller*/, bool /*program_ended*/) override {
    return !child_->exit ? State::kRunning : child_->exit == 0 ? State::kDone : State::kFailed;
  }

  // The command's own threads are among those that are looked at.
  [[nodiscard]] bool waits_in_vain() override { return !child_->exit; }

  [[nodiscard]] std::string detail() const override {
    if (!child_->exit) return "the command is still running";
    return cat("the command exited ", *child_->exit, " (add \"|| true\" if it may)", child_->last_words());
  }

 private:
  std::shared_ptr<const Child> child_;
};

class Killing final : public Action {
 public:
  Killing(const action::Kill& kill, RunContext& run, const View& view)
      : signal_(kill.signal),
        give_up_at_(Clock::now() + std::max(kLongPatience, run.scenario.patience.value_or(Duration()))),
        signaller_(run) {
    if (const auto* point = std::get_if<PointId>(&kill.target)) {
      choose_ = [point, process_of = view.process_of](pid_t pid) { return process_of(*point) == pid; };
      may_come_later_ = !view.process_of(*point);
    } else if (const auto* service = std::get_if<std::string>(&kill.target)) {
      choose_ = members_of(*service, run);
      is_service_ = true;
    } else {
      choose_ = [&run, matcher = std::get<Matcher>(kill.target).bind(run.workspace.lookup())](pid_t pid) {
        const std::string command = run.children.command_of(pid);
        return !command.empty() && matcher.matches(command);
      };
      may_come_later_ = true;
    }
    signaller_.send(choose_, signal_);
  }

  State step(Poller& poller, bool program_ended) override {
    if (signaller_.signalled().empty() && may_come_later_ && backoff_.is_due(poller)) signaller_.send(choose_, signal_);
    if (signaller_.signalled().empty())
      return may_come_later_ && !program_ended && !poller.is_due(give_up_at_) ? State::kRunning : State::kFailed;
    // A service may have been starting another process just then.
    while (signaller_.is_over(poller)) {
      if (!is_service_ || signal_ != SIGKILL || !signaller_.send(choose_, SIGKILL)) return State::kDone;
    }
    return State::kRunning;
  }

  [[nodiscard]] std::string detail() const override {
    if (!signaller_.signalled().empty()) return "its target has not died yet";
    return may_come_later_ ? "no process of the run matched" : "its target had already ended";
  }

  [[nodiscard]] std::vector<pid_t> signalled() const override { return signaller_.signalled(); }

 private:
  int signal_;
  Clock::time_point give_up_at_;
  std::function<bool(pid_t)> choose_;
  bool may_come_later_ = false;
  bool is_service_ = false;
  // Each look reads the command line of every process.
  Backoff backoff_{500us, 10ms};
  Signaller signaller_;
};

class Restarting final : public Action {
 public:
  Restarting(const action::Restart& restart, RunContext& run, View view)
      : service_(*std::ranges::find(run.scenario.services, restart.service, &Service::name)),
        run_(run),
        view_(std::move(view)),
        members_(members_of(restart.service, run)),
        signaller_(run) {
    signaller_.send(members_, SIGKILL);
  }

  State step(Poller& poller, bool /*program_ended*/) override {
    while (!start_) {
      if (!signaller_.is_over(poller)) return State::kRunning;
      if (!signaller_.send(members_, SIGKILL)) start_.emplace(service_, run_);
    }
    try {
      // A later entry may hold the service on its way up. It cannot get ready before that entry's turn.
      return start_->is_ready(poller) || std::ranges::any_of(view_.held_processes(), members_) ? State::kDone
                                                                                               : State::kRunning;
    } catch (const std::runtime_error& error) {
      failure_ = error.what();
      return State::kFailed;
    }
  }

  [[nodiscard]] std::string detail() const override {
    if (!failure_.empty()) return failure_;
    return start_ ? start_->complaint() : "the service has not died yet";
  }

 private:
  const Service& service_;
  RunContext& run_;
  View view_;
  std::function<bool(pid_t)> members_;
  Signaller signaller_;
  std::optional<ServiceStart> start_;
  std::string failure_;
};

class Sleeping final : public Action {
 public:
  explicit Sleeping(const action::Sleep& sleep) : until_(Clock::now() + sleep.duration) {}

  State step(Poller& poller, bool /*program_ended*/) override {
    return poller.is_due(until_) ? State::kDone : State::kRunning;
  }

 private:
  Clock::time_point until_;
};

class Awaiting final : public Action {
 public:
  Awaiting(const action::Until& until, RunContext& run) : run_(run), checks_(until.checks, run.checker) {}

  State step(Poller& poller, bool program_ended) override {
    if (checks_.holds(poller, run_.program.get())) return State::kDone;
    if (!program_ended) return State::kRunning;
    if (const std::optional<bool> answer = checks_.holds_now(run_.program.get()))
      return *answer ? State::kDone : State::kFailed;
    return checks_.has_had_last_try() ? State::kFailed : State::kRunning;
  }

  [[nodiscard]] bool waits_in_vain() override { return checks_.holds_now(run_.program.get()) == false; }
  [[nodiscard]] std::string detail() const override { return "never held: " + checks_.awaited(); }

 private:
  RunContext& run_;
  CheckPoller checks_;
};

}  // namespace

std::unique_ptr<Action> Action::begin(const Entry& entry, RunContext& run, View view) {
  using Made = std::unique_ptr<Action>;
  return std::visit(
      Overloaded{
          [](const Moment&) -> Made { return nullptr; },
          [&](const action::Run& command) -> Made { return std::make_unique<Running>(command, run); },
          [&](const action::Kill& kill) -> Made { return std::make_unique<Killing>(kill, run, view); },
          [&](const action::Restart& restart) -> Made { return std::make_unique<Restarting>(restart, run, view); },
          [&](const action::Sleep& sleep) -> Made { return std::make_unique<Sleeping>(sleep); },
          [&](const action::Until& until) -> Made { return std::make_unique<Awaiting>(until, run); },
      },
      entry);
}

}  // namespace miscue
