#include <algorithm>

#include "runner/commands/hunt/calls/plan_steps.h"

namespace miscue {
namespace {

bool finds_the_same(const Pattern& one, const Pattern& other, const std::vector<const IndexedTrace*>& runs) {
  return std::ranges::all_of(runs, [&](const IndexedTrace* run) { return run->find(one) == run->find(other); });
}

void loosen(Pattern& selector, const std::vector<const IndexedTrace*>& runs) {
  const auto attempt = [&](auto change) {
    Pattern looser = selector;
    change(looser);
    const bool is_same = finds_the_same(looser, selector, runs);
    if (is_same) selector = std::move(looser);
    return is_same;
  };
  const bool has_object = !selector.path.empty() || !selector.data.empty() || selector.port != OperationRecord::kNone;
  if (!selector.data.empty()) attempt([](Pattern& it) { it.fd = OperationRecord::kNone; });
  if (has_object) attempt([](Pattern& it) { it.thread.clear(); });
  if (!selector.path.starts_with('$') && !selector.path.starts_with("/proc/") &&
      !contains(base_name(selector.path), "*"))
    attempt([](Pattern& it) { it.path = base_name(it.path); });
  if (selector.process.empty()) return;
  if ((has_object || !selector.thread.empty()) && attempt([](Pattern& it) { it.process.clear(); })) return;
  // A fix may well change a program's arguments.
  const std::string command = selector.process.front();
  for (size_t end = command.find(' ');; end = command.find(' ', end + 1)) {
    if (attempt([&](Pattern& it) { it.process = {command.substr(0, end)}; }) || end == std::string::npos) return;
  }
}

/// A rename has two paths. The one that the other party uses says what was raced for.
void name_as(Pattern& selector, const Pattern& other, const std::vector<const IndexedTrace*>& runs) {
  if ((selector.family != Family::kRename && selector.family != Family::kLink) || other.path.empty()) return;
  Pattern renamed = selector;
  renamed.path = other.path;
  if (finds_the_same(renamed, selector, runs)) selector = std::move(renamed);
}

}  // namespace

Plan loosened(Plan plan, const std::vector<const IndexedTrace*>& runs) {
  for (Perturbation& perturbation : plan) {
    loosen(perturbation.held.selector, runs);
    if (perturbation.until) loosen(perturbation.until->selector, runs);
    if (perturbation.other_starts) loosen(perturbation.other_starts->selector, runs);
    if (perturbation.until) name_as(perturbation.held.selector, perturbation.until->selector, runs);
  }
  return plan;
}

}  // namespace miscue
