#include "runner/run/services.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "fixture/base/units.h"
#include "runner/linux/proc.h"

namespace miscue {

void Services::add(const std::string& name, std::shared_ptr<const Child> start) {
  latest_[name] = start;
  left_alone_.emplace_back(name, std::move(start));
}

void Services::follow_daemons(Children& children) {
  const auto has_left = [](const auto& one) { return one.second->exit == 0; };
  for (auto left = std::ranges::find_if(left_alone_, has_left); left != left_alone_.end();
       left = std::ranges::find_if(left_alone_, has_left)) {
    const auto [name, parent] = *left;
    left_alone_.erase(left);
    for (const pid_t orphan : proc::children(getpid())) {
      const auto is_it = [orphan](const auto& one) { return one.second->pid == orphan; };
      if (std::ranges::none_of(left_alone_, is_it) && children.owner_of(orphan) == parent->owner)
        left_alone_.emplace_back(name, children.follow(orphan, parent->owner));
    }
  }
}

void Services::note_signal(const Owner& owner) {
  std::erase_if(left_alone_, [&owner](const auto& one) { return one.second->owner == owner && !one.second->exit; });
}

Strings Services::deaths(const History& history) const {
  constexpr int kBySignal = 128;
  Strings deaths;
  for (const auto& [name, start] : left_alone_) {
    const int status = start->exit.value_or(0);
    // TERM and INT are how a test asks its server to stop. KILL is also what the kernel sends when memory runs out.
    const bool was_asked = status == 0 || status == kBySignal + SIGTERM || status == kBySignal + SIGINT ||
                           (status == kBySignal + SIGKILL && has_run_command_);
    // Of a daemon's several processes, one may be only a helper.
    const auto goes_on = [&owner = start->owner](const auto& other) {
      return other.second->owner == owner && !other.second->exit;
    };
    const bool is_helper = latest_.at(name)->exit == 0 && std::ranges::any_of(left_alone_, goes_on);
    if (was_asked || is_helper || std::ranges::count(history.calls(), start->pid, &CallRecord::pid) > 0) continue;
    const bool by_signal = status > kBySignal && status < kBySignal + SIGRTMIN;
    deaths.push_back(cat("the service ", quote(name),
                         by_signal ? " died of SIG" + signal_name(status - kBySignal) : cat(" exited ", status),
                         ", and nothing in the scenario asked it to"));
  }
  return deaths;
}

}  // namespace miscue
