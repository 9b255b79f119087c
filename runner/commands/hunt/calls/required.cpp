#include <algorithm>

#include "runner/commands/hunt/calls/plan_steps.h"

namespace miscue {
namespace {

std::vector<Party*> parties_in(Plan& plan) {
  std::vector<Party*> parties;
  for (Perturbation& perturbation : plan) {
    parties.push_back(&perturbation.held);
    if (perturbation.until) parties.push_back(&*perturbation.until);
    if (perturbation.other_starts) parties.push_back(&*perturbation.other_starts);
  }
  return parties;
}

bool name_one_thing(const Pattern& one, const Pattern& other) {
  return one != other && ((!one.path.empty() && one.path == other.path) ||
                          (one.port != OperationRecord::kNone && one.port == other.port));
}

/// A fix mostly changes how a thing is made or removed, and leaves its use as it is.
int likelihood_of_staying(const Pattern& selector) {
  using enum Family;
  if (selector.family == kOpen) return selector.mode == OpenMode::kRead ? 2 : 0;
  if (selector.family == kClose || selector.family == kLock) return 1;
  return is_among(selector.family, {kStat, kRead, kList, kConnect, kExec}) ? 2 : 0;
}

}  // namespace

Plan with_required_points(Plan plan, const IndexedTrace& passed) {
  const std::vector<Party*> parties = parties_in(plan);
  const auto require = [&parties](const Party& party) {
    for (Party* same : parties) same->is_optional = same->is_optional && same->selector != party.selector;
  };
  const auto is_usual = [&passed](const Party& party) {
    return passed.find(party.selector).size() >= party.selector.nth;
  };
  const auto has_witness = [&parties](const Party& party) {
    return std::ranges::any_of(parties,
                               [&](const Party* other) { return name_one_thing(party.selector, other->selector); });
  };
  for (const Perturbation& perturbation : plan) {
    if (perturbation.form == Perturbation::Form::kPinned) continue;
    if (perturbation.fault || (is_usual(perturbation.held) && !has_witness(perturbation.held)))
      require(perturbation.held);
    if (perturbation.until && is_usual(*perturbation.until) && !has_witness(*perturbation.until))
      require(*perturbation.until);
    if (perturbation.other_starts && is_usual(*perturbation.other_starts)) require(*perturbation.other_starts);
  }
  if (std::ranges::all_of(parties, &Party::is_optional)) {
    // Of two that are alike, the one that the other was held for.
    const auto rank = [&](const Party* party) {
      return std::pair(is_usual(*party), likelihood_of_staying(party->selector));
    };
    require(**std::ranges::max_element(parties.rbegin(), parties.rend(), {}, rank));
  }
  return plan;
}

}  // namespace miscue
