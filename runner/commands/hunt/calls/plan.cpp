#include "runner/commands/hunt/calls/plan.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/commands/hunt/point_names.h"

namespace miscue {
namespace {

std::string verb_for(const Pattern& selector) {
  if (selector.family == Family::kOther) return "passes";
  if (selector.mode == OpenMode::kCreate) return "creates";
  // In the order of the families.
  constexpr std::array kVerbs = {"opens",   "checks",   "reads",   "writes",          "closes",        "lists",
                                 "renames", "links",    "removes", "makes",           "removes",       "empties",
                                 "chmods",  "syncs",    "locks",   "unlocks",         "binds",         "listens",
                                 "accepts", "connects", "spawns",  "starts a thread", "runs",          "exits",
                                 "waits",   "signals",  "sleeps",  "enters",          "sets its umask"};
  static_assert(kVerbs.size() == static_cast<size_t>(Family::kOther));
  return kVerbs[static_cast<size_t>(selector.family)];
}

std::string object_of(const Pattern& selector) {
  if (!selector.path.empty()) return selector.path;
  if (selector.port != OperationRecord::kNone) return cat("port ", selector.port);
  if (!selector.data.empty()) return quote(selector.data);
  return selector.fd != OperationRecord::kNone ? cat("fd ", selector.fd) : "";
}

std::string doing(const Party& party) {
  const std::string object = object_of(party.selector);
  return cat(party.who, " ", verb_for(party.selector), object.empty() ? "" : " ", object);
}

std::string name_for(const Party& party, const std::string& verb) {
  const Pattern& selector = party.selector;
  Strings parts = {identifier(party.who, 2), identifier(verb, 3)};
  if (verb != "starts")
    parts.push_back(identifier(selector.path.empty() ? selector.data : base_name(selector.path), 2));
  std::erase(parts, "");
  return join(parts, "_");
}

class PlanWriter {
 public:
  explicit PlanWriter(Scenario& scenario) : scenario_(scenario) {}

  /// Returns the point that it holds.
  PointId add(const Perturbation& change) {
    using enum Stage;
    const PointId x = point_for(change.held, verb_for(change.held.selector), change.fault);
    if (!change.has_list()) return x;
    if (change.is_timed) {
      const bool is_on_return = change.form == Perturbation::Form::kOnReturn;
      scenario_.order.push_back({Moment{x, is_on_return ? kDone : kReached}, action::Sleep{change.patience},
                                 Moment{x, is_on_return ? kReturned : kDone}});
      return x;
    }
    std::vector<Moment> start;
    if (change.other_starts) start.push_back({point_for(*change.other_starts, "starts")});
    // Nothing ever comes to that last point, so the runner gives up on it.
    const PointId y = change.until ? point_for(*change.until, verb_for(change.until->selector))
                                   : add_point(scenario_, {.optional = true}, "nothing_else_moves");
    // In the order of the forms.
    std::vector<Moment> moments = std::array<std::vector<Moment>, 5>{{{{x, kReached}, {y}, {x}},
                                                                      {{x, kReached}, {y}, {x}, {y, kReturned}},
                                                                      {{x, kReached}, {y, kReached}, {x}, {y}},
                                                                      {{x}, {y}, {x, kReturned}},
                                                                      {{y}, {x}}}}[static_cast<size_t>(change.form)];
    const bool is_pin = change.form == Perturbation::Form::kPinned;
    if (!is_pin) moments.insert(moments.begin() + 1, start.begin(), start.end());
    // Pins that follow on from one another are one list.
    const bool goes_on =
        std::exchange(was_pin_, is_pin) && is_pin && scenario_.order.back().back() == Entry(moments[0]);
    if (!goes_on) scenario_.order.emplace_back();
    for (const Moment moment : std::span(moments).subspan(goes_on ? 1 : 0)) {
      scenario_.order.back().emplace_back(moment);
      is_sound = is_sound && !(moment.stage == kReturned && never_returns(scenario_.points[moment.point]));
    }
    return x;
  }

  bool is_sound = true;

 private:
  PointId point_for(const Party& party, const std::string& verb, std::optional<SyscallSelector::Fault> fault = {}) {
    if (const auto known = ids_.find(party.selector); known != ids_.end()) return known->second;
    Point point = party.selector.point();
    // A named point can have only its own name, so one that the scenario has already must do.
    const auto same = std::ranges::find(scenario_.points, point.name, &Point::name);
    if (point.is_named() && same != scenario_.points.end()) {
      is_sound = is_sound && same->is_named() && same->nth == point.nth && !same->every;
      return same - scenario_.points.begin();
    }
    point.optional = party.is_optional;
    if (fault) point.inject = {.fault = *fault};
    const std::string name = point.is_named() ? point.name : name_for(party, verb);
    return ids_[party.selector] = add_point(scenario_, std::move(point), name);
  }

  Scenario& scenario_;
  std::map<Pattern, PointId> ids_;
  bool was_pin_ = false;
};

}  // namespace

std::optional<std::vector<PointId>> add_plan(const Plan& plan, Scenario& scenario) {
  PlanWriter writer(scenario);
  std::vector<PointId> held;
  for (const Perturbation& change : plan) held.push_back(writer.add(change));
  if (!writer.is_sound || !find_contradiction(chains_of(scenario.order)).empty()) return std::nullopt;
  return held;
}

std::string tell_story(const Plan& plan) {
  Strings clauses;
  for (const Perturbation& perturbation : plan) {
    const bool is_on_return = perturbation.form == Perturbation::Form::kOnReturn;
    if (perturbation.fault) {
      clauses.push_back(
          perturbation.until
              ? cat(perturbation.until->who, " gets what ", perturbation.held.who, " writes in two pieces")
              : cat(doing(perturbation.held), " and gets {error: ", errno_name(*perturbation.fault->error), "}"));
    } else if (!perturbation.until) {
      clauses.push_back(cat(perturbation.is_timed
                                ? "there is a pause of " + format_duration(perturbation.patience) + " "
                                : "there is a long pause ",
                            is_on_return ? "after " : "before ", doing(perturbation.held)));
    } else if (perturbation.form == Perturbation::Form::kRightBefore) {
      clauses.push_back(cat(doing(perturbation.held), " just before ", doing(*perturbation.until)));
    } else if (perturbation.form != Perturbation::Form::kPinned) {
      clauses.push_back(
          cat(doing(*perturbation.until), is_on_return ? " right after " : " before ", doing(perturbation.held)));
    }
  }
  return printable(join(clauses, ", and "));
}

}  // namespace miscue
