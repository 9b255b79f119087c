#include "runner/stage/services.h"

#include <algorithm>
#include <csignal>

#include "fixture/base/units.h"

namespace miscue {

void Services::add(const std::string& name, std::shared_ptr<const Child> start) {
  latest_[name] = start;
  left_alone_.emplace_back(name, std::move(start));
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
    if (was_asked || std::ranges::count(history.calls(), start->pid, &CallRecord::pid) > 0) continue;
    const bool by_signal = status > kBySignal && status < kBySignal + SIGRTMIN;
    deaths.push_back(cat("the service ", quote(name),
                         by_signal ? " died of SIG" + signal_name(status - kBySignal) : cat(" exited ", status),
                         ", and nothing in the scenario asked it to"));
  }
  return deaths;
}

}  // namespace miscue
