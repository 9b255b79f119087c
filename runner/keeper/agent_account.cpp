#include "runner/keeper/agent_account.h"

#include <algorithm>

namespace miscue {
namespace {

constexpr size_t kMostErrors = 20;

bool is_optional(const Fault& fault, const Scenario& scenario) {
  return fault.optional || std::ranges::any_of(scenario.points, [&fault](const Point& point) {
           return point.name == fault.name && point.optional;
         });
}

std::string why_not_fired(const Agent& agent, size_t fault, const History& history) {
  if (std::string why = history.misfire(agent.name, fault); !why.empty()) return why;
  if (agent.is_server) return "no request came to it";
  const auto is_its = [&agent](const CallRecord& call) { return call.agent == agent.name && call.number > 0; };
  return std::ranges::any_of(history.calls(), is_its) ? "no call came to it" : "the agent was never called";
}

}  // namespace

void account_for_agents(const Scenario& scenario, const History& history, RunRecord& record) {
  for (const CallRecord& call : history.calls()) {
    for (const std::string& error : call.errors) {
      if (record.agent_errors.size() < kMostErrors)
        record.agent_errors.push_back(cat(call.agent, ", call ", call.number, ": ", error));
    }
  }
  for (size_t index = 0; index < scenario.agents.size(); ++index) {
    const Agent& agent = scenario.agents[index];
    for (size_t fault = 0; fault < agent.faults.size(); ++fault) {
      if (history.fired(agent.name, fault)) {
        record.faults.push_back({index, fault, true});
      } else if (!is_optional(agent.faults[fault], scenario)) {
        record.faults.push_back({index, fault, false, why_not_fired(agent, fault, history)});
      }
    }
  }
}

}  // namespace miscue
