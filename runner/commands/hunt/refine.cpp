#include "runner/commands/hunt/refine.h"

#include <algorithm>

#include "runner/commands/hunt/accesses.h"
#include "runner/commands/hunt/candidates.h"
#include "runner/commands/hunt/plan_steps.h"
#include "runner/commands/hunt/window.h"
#include "runner/verdict/patience.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// A plan with a run in which it failed.
struct Lead {
  Plan plan;
  Trial trial;
};

class Refiner {
 public:
  Refiner(TrialRunner& trials, const Baseline& baseline, const Plan& plan, const Trial& failure,
          Clock::time_point deadline, size_t confirmations)
      : trials_(trials),
        baseline_(baseline),
        deadline_(deadline),
        confirmations_(confirmations),
        finding_{Finding::Kind::kUnconfirmed,
                 plan,
                 Symptom(*failure.record, baseline.passing.output, baseline.vocabulary.secrets()),
                 {},
                 failure} {}

  Finding refine() && {
    trials_.activity = "shrinking a failure";
    // With more time, so that a run that was only slow is not taken for a hang.
    Setting setting = baseline_.setting_for(finding_.plan);
    setting.timeout *= 2;
    const std::optional<Trial> again = trials_.run(finding_.plan, setting, true);
    if (!again || !again->failed() || !finding_.symptom.narrow(*again->record)) return std::move(finding_);
    Lead lead{finding_.plan, *again};
    for (size_t i = lead.plan.size(); i-- > 0 && lead.plan.size() > 1;) {
      Plan fewer = lead.plan;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
      if (std::optional<Lead> shorter = reproduce(fewer)) lead = *std::move(shorter);
    }
    finding_.plan = lead.plan;
    settle(lead, 0);
    return std::move(finding_);
  }

 private:
  std::optional<Lead> reproduce(const Plan& plan) {
    std::optional<Lead> lead;
    for (int times = 0; times < 2; ++times) {
      std::optional<Trial> trial = trials_.run(plan, baseline_.setting_for(plan), true);
      if (!trial || !trial->failed() || !finding_.symptom.is_in(*trial->record)) return std::nullopt;
      lead = {plan, *std::move(trial)};
    }
    return lead;
  }

  /// Makes an order of each perturbation from this one on, by trying what each might be waiting for. Returns true on
  /// success.
  bool settle(const Lead& lead, size_t index) {
    if (index == lead.plan.size()) return make_certain(lead);
    const Perturbation& perturbation = lead.plan[index];
    if (!perturbation.has_list()) return settle(lead, index + 1);
    const IndexedTrace run(lead.trial.record, baseline_.vocabulary);
    const std::optional<Window> window = Window::of(run, lead.trial.held[index], baseline_.passing);
    if (!window) return false;
    if (perturbation.fault) {
      if (drops_the_rest(run, window->held)) finding_.kind = Finding::Kind::kImpossible;
      return finding_.kind != Finding::Kind::kImpossible && settle(lead, index + 1);
    }

    const Perturbation::Form plain_form =
        perturbation.form == Perturbation::Form::kOnReturn ? perturbation.form : Perturbation::Form::kAfter;
    std::vector<std::pair<Perturbation, OpIndex>> choices;
    if (const std::optional<OpIndex> awaited = awaited_in(run, perturbation, *window))
      choices.emplace_back(perturbation, *awaited);
    for (const OpIndex suspect : window->suspects(run, baseline_.passing)) {
      choices.emplace_back(Perturbation{perturbation.held, plain_form, party_of(run, suspect)}, suspect);
    }
    bool has_reproduced = false;
    for (auto& [choice, other] : choices) {
      choice.patience = perturbation.patience + 200ms;
      for (const Perturbation& variant : with_and_without_start(choice, run, other, window->held)) {
        if (Clock::now() > deadline_ && has_tried_) return false;
        Plan plan = lead.plan;
        plan[index] = variant;
        const std::optional<Lead> next = reproduce(plan);
        if (!next || is_lifted(*next, index)) continue;
        has_reproduced = true;
        if (settle(*next, index + 1)) return true;
      }
    }
    if (window->ends_in_waiting && !has_reproduced) {
      finding_.kind = Finding::Kind::kTimeOut;
      finding_.plan = {{perturbation.held, plain_form}};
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
  bool make_certain(const Lead& lead) {
    // Each pin takes three runs to find, and makes the file longer.
    constexpr size_t kMostPins = 4;
    const Plan course = course_of(IndexedTrace(lead.trial.record, baseline_.vocabulary), baseline_.passing);
    if (course.empty()) return confirm(pinned(lead, kMostPins));
    const Lead with_pin = pinned(lead, 1);
    const bool needs_pin = with_pin.plan.size() > lead.plan.size();
    if (!needs_pin && confirm(lead)) return true;
    Plan plan = lead.plan;
    plan.insert(plan.end(), course.begin(), course.end());
    const std::optional<Lead> whole = reproduce(plan);
    return (whole && whole->trial.is_forced() && confirm(*whole)) ||
           (needs_pin && confirm(pinned(with_pin, kMostPins - 1)));
  }

  /// Timing may still decide some pairs that the failure depends on. So each pair of the run is turned round, the
  /// closest in time first, and kept as it was if that spares the command.
  Lead pinned(Lead lead, size_t most_pins) {
    trials_.activity = "making a failure certain";
    const Clock::time_point end = Clock::now() + std::min<Clock::duration>((deadline_ - Clock::now()) / 6, 30s);
    const IndexedTrace run(lead.trial.record, baseline_.vocabulary);
    std::vector<Pair> pairs = find_pairs(run);
    const auto gap = [&run](Pair pair) {
      return Duration(run.ops()[pair.second].done_us() - run.ops()[pair.first].done_us());
    };
    std::ranges::stable_sort(pairs, {}, gap);
    const size_t most = lead.plan.size() + most_pins;
    for (const Pair pair : pairs) {
      if (Clock::now() > end || lead.plan.size() == most) break;
      const Party first = party_of(run, pair.first);
      const Duration patience = 2 * gap(pair) + 120ms;
      Plan plan = lead.plan;
      plan.push_back({first, Perturbation::Form::kAfter, party_of(run, pair.second, pair.first), {}, {}, patience});
      const std::optional<Trial> turned = trials_.run(plan, baseline_.setting_for(plan), false);
      if (!turned || (turned->failed() && finding_.symptom.is_in(*turned->record))) continue;
      // If the runner gave up on a list, the two cannot change places under this plan.
      if (!turned->record->stalls.empty()) continue;
      plan.back() = {party_of(run, pair.second), Perturbation::Form::kPinned, first, {}, {}, patience};
      if (std::optional<Lead> surer = reproduce(plan); surer && surer->trial.is_forced()) lead = *std::move(surer);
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
  static bool is_lifted(const Lead& lead, size_t index) {
    const auto later = std::count_if(lead.plan.begin() + static_cast<ptrdiff_t>(index), lead.plan.end(),
                                     std::mem_fn(&Perturbation::has_list));
    const std::vector<std::vector<EntryRecord>>& lists = lead.trial.record->entries;
    return std::ranges::any_of(*(lists.end() - later),
                               [](const EntryRecord& entry) { return entry.fate != Fate::kInTurn; });
  }

  bool confirm(const Lead& lead) {
    has_tried_ = true;
    const IndexedTrace failed(lead.trial.record, baseline_.vocabulary);
    const Plan loose = loosened(lead.plan, {&failed, baseline_.run.get()});
    Setting setting{.shows = finding_.symptom.shows(), .name = tell_story(lead.plan)};
    const Scenario& usual = lead.trial.file.scenario;
    setting.patience = std::max(kLongPatience, usual.patience.value_or(Duration()));
    for (const Perturbation& perturbation : lead.plan)
      setting.patience = std::max(setting.patience, 3 * perturbation.patience);
    if (finding_.symptom.is_hang() || usual.timeout > Scenario::kUsualTimeout) setting.timeout = usual.timeout;
    // A fixed program may use up the patience of each list, and that must not be taken for the hang.
    if (finding_.symptom.is_hang()) setting.timeout += kUsualPatience * std::ssize(lead.plan);
    return holds_up(loose, setting) ||
           (trials_.scenario_for(loose, setting) != trials_.scenario_for(lead.plan, setting) &&
            holds_up(lead.plan, setting));
  }

  bool holds_up(const Plan& plan, const Setting& setting) {
    size_t confirmed = 0;
    std::optional<Trial> example;
    trials_.activity = "confirming a race";
    trials_.run(std::vector(confirmations_, std::pair(plan, setting)), false, [&](size_t, Trial trial) {
      if (!trial.is_forced() || !trial.failed() || !(trial.verdict.bug_shows || !setting.shows)) return false;
      trials_.activity = cat("confirming a race: ", ++confirmed, " of ", confirmations_);
      example = std::move(trial);
      return true;
    });
    if (confirmed < confirmations_) return false;
    require_pass_alone(setting);
    finding_.kind = Finding::Kind::kRace;
    finding_.plan = plan;
    const Plan kept = with_required_points(plan, *baseline_.run);
    finding_.scenario = trials_.scenario_for(kept, with_needed_patience(kept, setting, *example->record));
    finding_.example = std::move(example);
    return true;
  }

  /// A file that sets `patience` refuses every fix with a shorter deadline. So it gets one only if the failure needs a
  /// hold that a run would not come to by itself.
  Setting with_needed_patience(const Plan& plan, Setting setting, const RunRecord& failed) {
    const Duration generous = std::exchange(setting.patience, {});
    Duration longest{};
    for (const std::vector<EntryRecord>& list : failed.entries) {
      for (const EntryRecord& entry : list) {
        if (entry.wait) longest = std::max(longest, Duration(entry.at_us - entry.wait->from_us));
      }
    }
    if (longest > kUsualPatience && !trials_.is_forced_to_fail(plan, setting))
      setting.patience = std::min(generous, longest * 3 / 2);
    return setting;
  }

  /// A failure may have left something broken, after which every run fails, whatever its order.
  void require_pass_alone(const Setting& setting) {
    // The command may also fail by itself now and then.
    constexpr size_t kMostTries = 5;
    bool passes = false;
    trials_.run(std::vector(kMostTries, std::pair(Plan(), setting)), false, [&passes](size_t, const Trial& trial) {
      passes = !trial.failed();
      return !passes;
    });
    if (!passes)
      throw std::runtime_error("the command now fails with no help; a run that failed may have left files behind");
  }

  TrialRunner& trials_;
  const Baseline& baseline_;
  Clock::time_point deadline_;
  size_t confirmations_;
  Finding finding_;
  bool has_tried_ = false;
};

}  // namespace

Setting Baseline::setting_for(const Plan& plan) const {
  Setting setting{.timeout = 3 * passing.duration + 1s, .shows = Checks{.timed_out = true}};
  for (const Perturbation& perturbation : plan) setting.patience = std::max(setting.patience, perturbation.patience);
  setting.timeout += 2 * setting.patience * std::ssize(plan);
  return setting;
}

Finding refine(TrialRunner& trials, const Baseline& baseline, const Plan& plan, const Trial& failure,
               Clock::time_point deadline, size_t confirmations) {
  return Refiner(trials, baseline, plan, failure, deadline, confirmations).refine();
}

}  // namespace miscue
