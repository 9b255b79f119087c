#include "runner/hunt/required.h"

#include <algorithm>

namespace miscue {
namespace {

std::vector<Party*> parties_in(Plan& plan) {
  std::vector<Party*> parties;
  for (Twist& twist : plan) {
    parties.push_back(&twist.held);
    if (twist.until) parties.push_back(&*twist.until);
    if (twist.other_starts) parties.push_back(&*twist.other_starts);
  }
  return parties;
}

bool name_one_thing(const Description& one, const Description& other) {
  return one != other &&
         ((!one.path.empty() && one.path == other.path) || (one.port != Sighting::kNone && one.port == other.port));
}

/// A fix mostly changes how a thing is made or removed, and leaves its use as it is.
int likelihood_of_staying(const Description& selector) {
  using enum Family;
  if (selector.family == kOpen) return selector.mode == OpenMode::kRead ? 2 : 0;
  if (selector.family == kClose || selector.family == kLock) return 1;
  return std::ranges::count(std::array{kStat, kRead, kList, kConnect, kExec}, selector.family) > 0 ? 2 : 0;
}

}  // namespace

Plan with_required_points(Plan plan, const Study& passed) {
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
  for (const Twist& twist : plan) {
    if (twist.form == Twist::Form::kPinned) continue;
    if (!twist.inject.empty() || (is_usual(twist.held) && !has_witness(twist.held))) require(twist.held);
    if (twist.until && is_usual(*twist.until) && !has_witness(*twist.until)) require(*twist.until);
    if (twist.other_starts && is_usual(*twist.other_starts)) require(*twist.other_starts);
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
