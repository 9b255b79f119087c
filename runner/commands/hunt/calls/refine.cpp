#include "runner/commands/hunt/calls/refine.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/commands/hunt/calls/accesses.h"
#include "runner/commands/hunt/calls/candidates.h"
#include "runner/commands/hunt/calls/plan_steps.h"
#include "runner/commands/hunt/calls/window.h"
#include "runner/verdict/patience.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// A plan with a run in which it failed.
struct FailedPlan {
  Plan plan;
  Trial trial;
  std::vector<PointId> held;
};

class Refiner {
 public:
  Refiner(TrialRunner& trials, Leads& leads, const Baseline& baseline, Lead lead)
      : trials_(trials), leads_(leads), baseline_(baseline), lead_(std::move(lead)) {}

  void refine(const Plan& plan) && {
    trials_.activity = "shrinking a failure";
    std::optional<FailedPlan> lead = try_plan(plan);
    if (lead && !sort_out_chance(*lead)) return leads_.close();
    // A cut write may turn out to be one that never really happens, and then nothing is to be left of it.
    const bool has_fault = std::ranges::any_of(plan, [](const Perturbation& one) { return one.fault.has_value(); });
    if (!has_fault || !lead) draft(plan);
    if (!lead || !lead->trial.failed() || !lead_.symptom.narrow(*lead->trial.record)) return leads_.close();
    for (size_t i = lead->plan.size(); i-- > 0 && lead->plan.size() > 1;) {
      Plan fewer = lead->plan;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
      if (std::optional<FailedPlan> shorter = reproduce(fewer)) lead = std::move(shorter);
      if (!has_fault) draft(lead->plan);
    }
    if (settle(*lead, 0)) return;
    if (!is_impossible_) draft(lead->plan);
    if (!has_fault && lead->plan.size() == 1) return settle_for_a_pause(lead->plan.front());
    leads_.close();
  }

 private:
  /// A hold for as long as nothing else moves is no use in a file, which can say how long it was.
  [[nodiscard]] Scenario scenario_for(Plan plan) const {
    Scenario scenario = trials_.base();
    for (Perturbation& one : plan) {
      one.is_timed = !one.until && !one.fault;
      one.patience = whole_milliseconds(one.patience);
      if (one.until)
        scenario.patience = std::max({kLongPatience, 3 * one.patience, scenario.patience.value_or(Duration())});
    }
    add_plan(plan, scenario);
    return scenario;
  }

  void draft(const Plan& plan) { leads_.draft(lead_, tell_story(plan), scenario_for(plan)); }

  std::optional<FailedPlan> try_plan(const Plan& plan, bool lists_calls = true) {
    std::optional<PlanAttempt> one = baseline_.attempt_for(plan, trials_);
    if (one) one->attempt.lists_calls = lists_calls;
    std::optional<Trial> trial = one ? trials_.run(one->attempt) : std::nullopt;
    return trial ? std::optional(FailedPlan{plan, *std::move(trial), one->held}) : std::nullopt;
  }

  /// A run that fails before it comes to any of the plan's holds has failed by chance, perhaps in another way than the
  /// plan makes it. Two such symptoms must not be narrowed to the little that they share. So this takes the plan's own
  /// failure for both the lead and `again`, and returns false if there is none to follow.
  bool sort_out_chance(FailedPlan& again) {
    const auto was_held = [&again](const Trial& trial) {
      return std::ranges::any_of(again.held, [&](PointId held) { return trial.record->points.at(held).matched; });
    };
    const auto differs = [&] { return again.trial.failed() && !lead_.is_in(again.trial); };
    for (int tries_left = 2; differs() && !was_held(again.trial); --tries_left) {
      std::optional<FailedPlan> next = tries_left > 0 ? try_plan(again.plan) : std::nullopt;
      if (!next) return false;
      again = *std::move(next);
    }
    if (!differs() || was_held(lead_.trial)) return true;
    std::optional<Lead> own = leads_.take_up(baseline_.attempt_for(again.plan, trials_).value().attempt, again.trial);
    if (!own) return false;
    lead_ = *std::move(own);
    return true;
  }

  std::optional<FailedPlan> reproduce(const Plan& plan) {
    std::optional<FailedPlan> lead;
    for (int times = 0; times < 2; ++times) {
      lead = try_plan(plan);
      if (!lead || !lead_.is_in(lead->trial)) return std::nullopt;
    }
    return lead;
  }

  /// No operation was found that the hold waits for. If a short pause is enough, a timer is the other party to the
  /// race. Otherwise the command has waited for the whole of the hold, up to its deadline.
  void settle_for_a_pause(const Perturbation& found) {
    const bool is_on_return = found.form == Perturbation::Form::kOnReturn;
    Plan plan = {
        {.held = found.held, .form = is_on_return ? found.form : Perturbation::Form::kAfter, .is_timed = true}};
    for (const Duration pause : {kUsualPatience / 8, kUsualPatience * 4 / 5}) {
      plan.front().patience = whole_milliseconds(pause);
      if (!reproduce(plan)) continue;
      plan.front().held.is_optional = false;
      if (leads_.confirm(lead_, tell_story(plan), scenario_for(plan))) return;
      return leads_.close();
    }
    plan.front().patience = whole_milliseconds(found.patience);
    const bool is_time_out = found.patience > kUsualPatience && reproduce(plan);
    if (is_time_out) draft(plan);
    leads_.close(is_time_out ? Finding::Kind::kTimeOut : Finding::Kind::kUnconfirmed);
  }

  /// Makes an order of each perturbation from this one on, by trying what each might be waiting for. Returns true on
  /// success.
  bool settle(const FailedPlan& lead, size_t index) {
    if (index == lead.plan.size()) return make_certain(lead);
    const Perturbation& perturbation = lead.plan[index];
    if (!perturbation.has_list()) return settle(lead, index + 1);
    const IndexedTrace run(lead.trial.record, baseline_.vocabulary);
    const std::optional<Window> window =
        Window::of(run, lead.trial.record->points[lead.held[index]], baseline_.passing);
    if (!window) return false;
    if (perturbation.fault) {
      is_impossible_ = is_impossible_ || drops_the_rest(run, window->held);
      return !is_impossible_ && settle(lead, index + 1);
    }

    const Perturbation::Form plain_form =
        perturbation.form == Perturbation::Form::kOnReturn ? perturbation.form : Perturbation::Form::kAfter;
    std::vector<std::pair<Perturbation, OpIndex>> choices;
    if (const std::optional<OpIndex> awaited = awaited_in(run, perturbation, *window))
      choices.emplace_back(perturbation, *awaited);
    for (const OpIndex suspect : window->suspects(run, baseline_.passing)) {
      choices.emplace_back(Perturbation{perturbation.held, plain_form, party_of(run, suspect)}, suspect);
    }
    for (auto& [choice, other] : choices) {
      choice.patience = perturbation.patience + 200ms;
      for (const Perturbation& variant : with_and_without_start(choice, run, other, window->held)) {
        Plan plan = lead.plan;
        plan[index] = variant;
        const std::optional<FailedPlan> next = reproduce(plan);
        if (!next || is_lifted(*next, index)) continue;
        if (settle(*next, index + 1)) return true;
      }
    }
    return false;
  }

  /// The operation that the perturbation was written to wait for, if that came while it held.
  static std::optional<OpIndex> awaited_in(const IndexedTrace& run, const Perturbation& perturbation,
                                           const Window& window) {
    if (!perturbation.until) return std::nullopt;
    const std::vector<OpIndex> fitting = run.find(perturbation.until->selector);
    const size_t nth = perturbation.until->selector.nth;
    if (nth > fitting.size()) return std::nullopt;
    const bool only_arrives = perturbation.form == Perturbation::Form::kRightBefore;
    const bool came = only_arrives ? !window.ends_in_waiting : std::ranges::count(window.others, fitting[nth - 1]) > 0;
    return came ? std::optional(fitting[nth - 1]) : std::nullopt;
  }

  /// A write that blocks is not cut short by itself, so a program that then leaves out the rest has done nothing wrong.
  static bool drops_the_rest(const IndexedTrace& run, OpIndex write) {
    const Op& cut = run.ops()[write];
    bool goes_on = false;
    for (const Op& op : std::span(run.ops()).subspan(write + 1)) {
      if (op.actor.pid != cut.actor.pid) continue;
      if (op.family == Family::kWrite && op.fd == cut.fd)
        return op.data != 0 && cut.value < 32 && !starts_with_rest(run, cut, op);
      goes_on = true;
    }
    return goes_on;
  }

  static bool starts_with_rest(const IndexedTrace& run, const Op& cut, const Op& next) {
    return run.word(next.data).starts_with(run.word(cut.data).substr(cut.value, 8));
  }

  /// A failure that needs one pin mostly needs more, which show only on a busy machine. So then its whole course is
  /// kept.
  bool make_certain(const FailedPlan& lead) {
    // Each pin takes three runs to find, and makes the file longer.
    constexpr size_t kMostPins = 4;
    const Plan course = course_of(IndexedTrace(lead.trial.record, baseline_.vocabulary), baseline_.passing);
    if (course.empty()) return confirm(pinned(lead, kMostPins));
    const FailedPlan with_pin = pinned(lead, 1);
    const bool needs_pin = with_pin.plan.size() > lead.plan.size();
    if (!needs_pin && confirm(lead)) return true;
    Plan plan = lead.plan;
    plan.insert(plan.end(), course.begin(), course.end());
    const std::optional<FailedPlan> whole = reproduce(plan);
    return (whole && whole->trial.is_forced() && confirm(*whole)) ||
           (needs_pin && confirm(pinned(with_pin, kMostPins - 1)));
  }

  /// Timing may still decide some pairs that the failure depends on. So each pair of the run is turned round, the
  /// closest in time first, and kept as it was if that spares the command.
  FailedPlan pinned(FailedPlan lead, size_t most_pins) {
    trials_.activity = "making a failure certain";
    const Clock::time_point end = Clock::now() + std::min<Clock::duration>(trials_.left() / 6, 30s);
    const IndexedTrace run(lead.trial.record, baseline_.vocabulary);
    std::vector<Pair> pairs = find_pairs(run);
    const auto gap = [&run](Pair pair) {
      return Duration(run.ops()[pair.second].done_us() - run.ops()[pair.first].done_us());
    };
    std::ranges::stable_sort(pairs, {}, gap);
    const size_t most = lead.plan.size() + most_pins;
    for (const Pair pair : pairs) {
      if (Clock::now() > end || lead.plan.size() == most || !leads_.has_time_for(lead_, 3)) break;
      const Party first = party_of(run, pair.first);
      const Duration patience = 2 * gap(pair) + 120ms;
      Plan plan = lead.plan;
      plan.push_back({first, Perturbation::Form::kAfter, party_of(run, pair.second, pair.first), {}, {}, patience});
      const std::optional<FailedPlan> turned = try_plan(plan, false);
      if (!turned || lead_.is_in(turned->trial)) continue;
      // If the runner gave up on a list, the two cannot change places under this plan.
      if (!turned->trial.record->stalls.empty()) continue;
      plan.back() = {party_of(run, pair.second), Perturbation::Form::kPinned, first, {}, {}, patience};
      if (std::optional<FailedPlan> surer = reproduce(plan); surer && surer->trial.is_forced())
        lead = *std::move(surer);
    }
    return lead;
  }

  /// A fix may add a lock anywhere in the other party, so that is best held from its very start.
  static std::vector<Perturbation> with_and_without_start(const Perturbation& perturbation, const IndexedTrace& run,
                                                          OpIndex other, OpIndex held) {
    const std::optional<OpIndex> start = start_of_party(run, other, held);
    if (!start) return {perturbation};
    Perturbation anchored = perturbation;
    const Party whole = party_of(run, *start);
    anchored.other_starts = {
        {.family = whole.selector.family, .process = whole.selector.process, .thread = whole.selector.thread},
        whole.who};
    const std::vector<OpIndex> fitting = run.find(anchored.other_starts->selector);
    const bool is_own = whole.selector.family != Family::kOther && !fitting.empty() && fitting.front() == *start;
    return is_own ? std::vector{anchored, perturbation} : std::vector{perturbation};
  }

  /// Whether the runner had to give up on this perturbation's list, so that the run says nothing of its order.
  static bool is_lifted(const FailedPlan& lead, size_t index) {
    const auto later = std::count_if(lead.plan.begin() + static_cast<ptrdiff_t>(index), lead.plan.end(),
                                     std::mem_fn(&Perturbation::has_list));
    const std::vector<std::vector<EntryRecord>>& lists = lead.trial.record->entries;
    return std::ranges::any_of(*(lists.end() - later),
                               [](const EntryRecord& entry) { return entry.fate != Fate::kInTurn; });
  }

  bool confirm(const FailedPlan& lead) {
    const IndexedTrace failed(lead.trial.record, baseline_.vocabulary);
    const auto kept = [this](const Plan& plan) { return scenario_for(with_required_points(plan, *baseline_.run)); };
    const Scenario loose = kept(loosened(lead.plan, {&failed, baseline_.run.get()}));
    const std::string story = tell_story(lead.plan);
    lead_.trial = lead.trial;
    return leads_.confirm(lead_, story, loose) ||
           (kept(lead.plan) != loose && leads_.confirm(lead_, story, kept(lead.plan)));
  }

  TrialRunner& trials_;
  Leads& leads_;
  const Baseline& baseline_;
  Lead lead_;
  /// The perturbation made something happen that never really does.
  bool is_impossible_ = false;
};

}  // namespace

std::optional<PlanAttempt> Baseline::attempt_for(const Plan& plan, const TrialRunner& trials) const {
  Duration patience{};
  for (const Perturbation& perturbation : plan) patience = std::max(patience, perturbation.patience);
  Scenario scenario = trials.trial_scenario(passing.duration, 2 * patience * std::ssize(plan));
  if (patience != Duration()) scenario.patience = whole_milliseconds(patience);
  const std::optional<std::vector<PointId>> held = add_plan(plan, scenario);
  return held ? std::optional(PlanAttempt{{std::move(scenario), tell_story(plan), true}, *held}) : std::nullopt;
}

void refine(TrialRunner& trials, Leads& leads, const Baseline& baseline, const Plan& plan, Lead lead) {
  Refiner(trials, leads, baseline, std::move(lead)).refine(plan);
}

}  // namespace miscue
