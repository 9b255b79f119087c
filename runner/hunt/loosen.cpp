#include "runner/hunt/loosen.h"

#include <algorithm>

namespace miscue {
namespace {

bool finds_the_same(const Description& one, const Description& other, const std::vector<const Study*>& runs) {
  return std::ranges::all_of(runs, [&](const Study* run) { return run->find(one) == run->find(other); });
}

void loosen(Description& selector, const std::vector<const Study*>& runs) {
  const auto attempt = [&](auto change) {
    Description looser = selector;
    change(looser);
    const bool is_same = finds_the_same(looser, selector, runs);
    if (is_same) selector = std::move(looser);
    return is_same;
  };
  const bool has_object = !selector.path.empty() || !selector.data.empty() || selector.port != Sighting::kNone;
  if (!selector.data.empty()) attempt([](Description& it) { it.fd = Sighting::kNone; });
  if (has_object) attempt([](Description& it) { it.thread.clear(); });
  if (!selector.path.starts_with('$') && !selector.path.starts_with("/proc/") &&
      !contains(base_name(selector.path), "*"))
    attempt([](Description& it) { it.path = base_name(it.path); });
  if (selector.process.empty()) return;
  if ((has_object || !selector.thread.empty()) && attempt([](Description& it) { it.process.clear(); })) return;
  // A fix may well change a program's arguments.
  const std::string command = selector.process.front();
  for (size_t end = command.find(' ');; end = command.find(' ', end + 1)) {
    if (attempt([&](Description& it) { it.process = {command.substr(0, end)}; }) || end == std::string::npos) return;
  }
}

/// A rename has two paths. The one that the other party uses says what was raced for.
void name_as(Description& selector, const Description& other, const std::vector<const Study*>& runs) {
  if ((selector.family != Family::kRename && selector.family != Family::kLink) || other.path.empty()) return;
  Description renamed = selector;
  renamed.path = other.path;
  if (finds_the_same(renamed, selector, runs)) selector = std::move(renamed);
}

}  // namespace

Plan loosened(Plan plan, const std::vector<const Study*>& runs) {
  for (Twist& twist : plan) {
    loosen(twist.held.selector, runs);
    if (twist.until) loosen(twist.until->selector, runs);
    if (twist.other_starts) loosen(twist.other_starts->selector, runs);
    if (twist.until) name_as(twist.held.selector, twist.until->selector, runs);
  }
  return plan;
}

}  // namespace miscue
