#include <algorithm>

#include "runner/run/checker.h"

namespace miscue {
namespace {

/// An agent that is called in a loop must not swell the run's evidence.
constexpr size_t kMostErrors = 20;
constexpr size_t kMostCalls = 100;

bool is_optional(const Fault& fault, const Scenario& scenario) {
  return fault.optional || std::ranges::any_of(scenario.points, [&fault](const Point& point) {
           return point.name == fault.name && point.optional;
         });
}

bool was_called(const Agent& agent, const History& history) {
  return std::ranges::any_of(history.calls(), [&agent](const CallRecord& call) {
    return call.agent == agent.name && (agent.is_server ? call.got_message : call.number > 0);
  });
}

bool may_stay_idle(const Agent& agent, const Checks& expect) {
  const auto wants_none = [&agent](const auto& check) {
    return check.agent == agent.name && check.count == 0 && !check.when;
  };
  return agent.optional || std::ranges::any_of(expect.calls, wants_none) ||
         (agent.is_server && std::ranges::any_of(expect.received, wants_none));
}

/// What became of one call, or of each of its first turns, as far as this fault goes.
std::string fate_of(const CallRecord& call, const Fault& fault) {
  constexpr size_t kMostOfArgs = 100;
  Strings reasons;
  for (const Strings& choice : call.choices) {
    if (fault.rule && *fault.rule < choice.size() && !choice[*fault.rule].empty())
      reasons.push_back(choice[*fault.rule]);
  }
  std::string otherwise = call.number == 0 ? "it is no turn" : "it did not get that far";
  if (call.number == 0 && call.exit.value_or(0) != 0) otherwise += cat(", and exited ", *call.exit);
  return cat(call.number > 0 ? cat("call ", call.number, ", ") : "", quote(shorten(join(call.args, " "), kMostOfArgs)),
             ": ", reasons.empty() ? otherwise : join(reasons, ", then "));
}

std::string why_not_fired(const Agent& agent, size_t fault, const History& history) {
  constexpr size_t kMostTold = 4;
  if (std::string why = history.misfire(agent.name, fault); !why.empty()) return why;
  if (agent.is_server) return "no request came to it";
  Strings parts = {was_called(agent, history) ? "no call came to it" : "the agent was never called"};
  size_t calls = 0;
  for (const CallRecord& call : history.calls()) {
    if (call.agent == agent.name && ++calls <= kMostTold) parts.push_back(fate_of(call, agent.faults[fault]));
  }
  if (calls > kMostTold) parts.push_back("and " + counted(calls - kMostTold, "more call"));
  return join(parts, "; ");
}

}  // namespace

void account_for_agents(const Scenario& scenario, const History& history, Clock::time_point start, RunRecord& record) {
  // Whatever the program did after that proves nothing about the race.
  if (!history.crash().empty()) throw std::runtime_error("the fake " + history.crash());
  // The journal has the time of day.
  const int64_t start_us = std::chrono::duration_cast<Duration>(
                               (std::chrono::system_clock::now() - (Clock::now() - start)).time_since_epoch())
                               .count();
  for (const CallRecord& call : history.calls()) {
    if (record.calls.size() < kMostCalls) {
      Strings args;
      for (const std::string& arg : call.args) args.push_back(shorten(arg, CallRecord::kOpeningSize));
      record.calls.push_back({call.agent, call.number, std::move(args), call.opening, call.exit});
    }
    for (const std::string& error : call.errors) {
      if (record.agent_errors.size() < kMostErrors)
        record.agent_errors.push_back(cat(call.agent, ", call ", call.number, ": ", error));
    }
  }
  for (size_t index = 0; index < scenario.agents.size(); ++index) {
    const Agent& agent = scenario.agents[index];
    if (!was_called(agent, history)) {
      if (may_stay_idle(agent, scenario.expect)) continue;
      record.uncalled.push_back(agent.name);
    }
    for (size_t fault = 0; fault < agent.faults.size(); ++fault) {
      if (const std::optional<History::Firing> firing = history.fired(agent.name, fault)) {
        record.faults.push_back({index, fault, true, "", firing->time_us - start_us, firing->pid});
      } else if (!is_optional(agent.faults[fault], scenario)) {
        record.faults.push_back({index, fault, false, why_not_fired(agent, fault, history)});
      }
    }
  }
}

}  // namespace miscue
