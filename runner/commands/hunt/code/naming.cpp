#include "runner/commands/hunt/code/naming.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/commands/hunt/point_names.h"
#include "runner/model/phrases.h"
#include "runner/points/code/language.h"

namespace miscue {
namespace {

bool has_secret(const SourcePlace& place, const Secrets& secrets) { return secrets.mask(place.text) != place.text; }

/// A fix may well rewrite the line, so the point is optional.
Point point_at(SourcePlace place, int64_t nth, const Secrets& secrets) {
  if (has_secret(place, secrets)) place.code = place.within = "";
  return {.selector = CodeSelector::of(place), .nth = nth, .optional = true};
}

std::string name_for(const SourcePlace& place, const Secrets& secrets) {
  std::string words = has_secret(place, secrets) ? "" : " " + identifier(place.text, 8) + " ";
  std::ranges::replace(words, '_', ' ');
  for (const char* filler : {"const", "let", "var", "await", "self", "this", "std", "if", "new", "pthread", "return"})
    words = replace_all(words, cat(" ", filler, " "), " ");
  const std::string name = identifier(words, 3);
  return name.empty() || std::isdigit(name.front()) != 0 ? cat("line_", place.line) : name;
}

/// Such as "`total = seen + 1` (counter.py:8)".
std::string quoted(const SourcePlace& place, const Secrets& secrets, const std::string& more = "") {
  constexpr size_t kLongest = 44;
  if (place.text.empty() || has_secret(place, secrets) || !is_utf8(place.text)) return place.label() + more;
  return cat("`", shorten(place.text.substr(0, place.text.find_last_not_of(" {;:") + 1), kLongest), "` (",
             place.label(), more, ")");
}

class Namer {
 public:
  /// How a step is told from those of other threads on its line.
  enum class Way : uint8_t { kByName, kByEarlierStep, kByCount, kAloneOfCrowd };

  Namer(const Course& failed, const Course& usual, Scenario base, const Secrets& secrets, Way way, bool doubts_stage)
      : failed_(failed),
        usual_(usual),
        scenario_(std::move(base)),
        secrets_(secrets),
        way_(way),
        doubts_stage_(doubts_stage) {}

  std::optional<Wording> write(const Constraints& constraints) && {
    Strings clauses;
    // All the steps that one waits for are a single list, and the story needs only the last.
    std::vector<std::pair<StepKey, std::vector<const CodeStep*>>> lists;
    for (const Schedule::Pin& pin : constraints.pins) {
      if (failed_.find(pin.first) == nullptr) return std::nullopt;
      const auto same = std::ranges::find(lists, pin.held, [](const auto& list) { return list.first; });
      (same != lists.end() ? *same : lists.emplace_back(pin.held, 0)).second.push_back(failed_.find(pin.first));
    }
    for (auto& [key, firsts] : lists) std::ranges::sort(firsts, {}, &CodeStep::started_us);
    std::ranges::sort(lists, {}, [](const auto& list) { return list.second.back()->started_us; });
    for (auto same = lists.begin(); same != lists.end();) {
      // So are all that wait for the same steps.
      const std::vector<const CodeStep*>& firsts = same->second;
      std::vector<Entry> list;
      Strings waiting;
      for (; same != lists.end() && same->second == firsts; ++same) {
        const CodeStep* held = failed_.find(same->first);
        const auto place = std::ranges::find(failed_.trace().places, same->first, &SourcePlace::key);
        if (held == nullptr && place == failed_.trace().places.end()) return std::nullopt;
        list.emplace_back(Moment{held != nullptr ? point_for(*held) : point_for_all(*place), Stage::kReached});
        waiting.push_back(held != nullptr ? tell(*firsts.back(), *held)
                                          : cat(tell(*firsts.back()), " while every thread that comes to ",
                                                quoted(*place, secrets_), " waits there"));
      }
      clauses.push_back(waiting.front() +
                        (waiting.size() > 1 ? cat(" and ", waiting.size() - 1, " more must wait too") : ""));
      add_firsts(firsts, list);
      scenario_.order.push_back(std::move(list));
    }
    if (!find_contradiction(chains_of(scenario_.order)).empty()) return std::nullopt;
    for (const auto& [key, choice] : constraints.choices) {
      const CodeStep* step = failed_.find(key);
      if (step == nullptr) return std::nullopt;
      clauses.push_back(choose(*step, choice));
    }
    return Wording{printable(join(clauses, ", and ")), std::move(scenario_)};
  }

  Wording write(std::span<const Cue> cues) && {
    // A longer sentence explains less than the list does.
    constexpr size_t kMostTold = 5;
    std::vector<Entry> list;
    Strings clauses;
    Strings choices;
    for (const auto& [step, stage] : cues) {
      if (!stage) {
        choices.push_back(choose(*step, step->choice));
        continue;
      }
      list.emplace_back(Moment{point_for(*step), *stage});
      const bool stops = stage == Stage::kReached;
      clauses.push_back(
          stops ? cat(failed_.place_of(*step).is_result ? "a result is late for " : "a thread stops before ",
                      quoted_step(*step))
                : tell(*step));
    }
    if (clauses.size() > kMostTold)
      clauses = {cat(clauses.front(), ", ", clauses.size() - 2, " more steps follow in one order"), clauses.back()};
    if (choices.size() > 2) choices = {cat(choices.size(), " selects take given cases")};
    if (!clauses.empty()) choices.insert(choices.begin(), join(clauses, ", then "));
    if (!list.empty()) scenario_.order.push_back(std::move(list));
    return {printable(join(choices, ", and ")), std::move(scenario_)};
  }

 private:
  void add_firsts(const std::vector<const CodeStep*>& firsts, std::vector<Entry>& list) {
    for (const CodeStep* first : firsts) {
      const Moment moment{point_for(*first), stage_for(*first)};
      // Another thread on the same line could end the program before this one has had its turn.
      if (way_ == Way::kAloneOfCrowd && first == firsts.back() && is_shared(*first) &&
          !failed_.place_of(*first).is_result)
        list.emplace_back(Moment{point_for_all(failed_.place_of(*first)), Stage::kReached});
      list.emplace_back(moment);
    }
  }

  /// Returns the words for that.
  std::string choose(const CodeStep& step, int choice) {
    const PointId point = point_for(step);
    scenario_.points[point].inject = {.fault = CodeSelector::Fault{.select_case = choice}};
    return cat("the select at ", failed_.place_of(step).label(), " takes case ", choice);
  }

  /// Of the lines that a result belongs to, the one that has the fewest others tells it best.
  [[nodiscard]] CodeStep::At best_at(const CodeStep& step) const {
    const auto crowd = [this](CodeStep::At at) {
      return std::ranges::count_if(failed_.trace().steps, [at](const CodeStep& other) {
        return std::ranges::count(other.at, at.place, &CodeStep::At::place) > 0;
      });
    };
    return way_ >= Way::kByCount ? step.at.front() : std::ranges::min(step.at, {}, crowd);
  }

  [[nodiscard]] std::string quoted_step(const CodeStep& step) const {
    const CodeStep::At at = best_at(step);
    const SourcePlace& place = failed_.trace().places[at.place];
    const uint32_t number = place.is_result ? at.nth : step.visit;
    return quoted(place, secrets_, number > 1 ? cat(place.is_result ? ", result " : ", pass ", number) : "");
  }

  [[nodiscard]] std::string tell(const CodeStep& step) const {
    if (!failed_.place_of(step).is_result) return "a thread runs " + quoted_step(step);
    return cat(step.is_timer ? "the timer or immediate of " : "a result of ", quoted_step(step), " is handled");
  }

  [[nodiscard]] std::string tell(const CodeStep& first, const CodeStep& held) const {
    if (failed_.place_of(held).is_result)
      return cat("a result of ", quoted_step(held), " comes only after ",
                 replace_all(tell(first), "a thread runs", "the program runs"));
    return cat(tell(first), " while ", failed_.place_of(first).is_result ? "a thread" : "another", " is about to run ",
               quoted_step(held));
  }

  /// A line that waits, that ends the program, or that calls one where its thread is held, is never done in time. Where
  /// the run does not show which it is, the guess can be turned round.
  [[nodiscard]] Stage stage_for(const CodeStep& step) const {
    const SourcePlace& place = failed_.place_of(step);
    if (place.is_result) return Stage::kDone;
    const auto guess = [this](bool is_done) { return is_done != doubts_stage_ ? Stage::kDone : Stage::kBlocked; };
    const auto next = std::ranges::find_if(failed_.trace().steps, [&](const CodeStep& other) {
      return other.party == step.party && other.came_us > step.came_us;
    });
    // An exception leaves its line, but `abort` does not.
    if (next == failed_.trace().steps.end())
      return guess(language_of(place.file) != Language::kNative && !failed_.record().timed_out &&
                   !synchronises(place.text));
    const auto came_between = [&](const CodeStep* other) {
      return went_before(step, *other) && other->started_us < next->came_us;
    };
    if (std::ranges::any_of(failed_.turns(), came_between)) return Stage::kBlocked;
    const SourcePlace& then = failed_.place_of(*next);
    // About as far as a statement and a comment reach.
    constexpr int kNear = 4;
    return then.file == place.file && then.line > place.line && then.line <= place.line + kNear ? Stage::kDone
                                                                                                : guess(false);
  }

  [[nodiscard]] bool is_shared(const CodeStep& step) const {
    const StepKey place = failed_.place_of(step).key;
    return failed_.parties_at(place) > 1 || usual_.parties_at(place) > 1;
  }

  /// Empty unless only its thread has that name, here and in another run.
  [[nodiscard]] std::string lasting_name(const CodeStep& step) const {
    const std::string& name = failed_.actor_of(step).thread;
    const auto has_it = [&name](const Course& course) {
      return std::ranges::count(course.trace().actors, name, &OperationRecord::thread) == 1;
    };
    const bool is_plain = is_utf8(name) && name.find_first_of("*?[\\") == std::string::npos;
    return is_plain && !name.starts_with("goroutine ") && has_it(failed_) && has_it(usual_) ? name : "";
  }

  /// The last step of its party before it on a line that no other runs, or else that party's first.
  [[nodiscard]] const CodeStep& landmark_for(const CodeStep& step) const {
    const CodeStep* first = nullptr;
    const CodeStep* own = nullptr;
    for (const CodeStep& other : failed_.trace().steps) {
      if (other.party != step.party || other.came_us > step.came_us) continue;
      if (first == nullptr) first = &other;
      if (!is_shared(other) && other.visit == 1) own = &other;
    }
    return own != nullptr ? *own : *first;
  }

  PointId point_for(const CodeStep& step) {
    if (const auto known = points_.find(step.key); known != points_.end()) return known->second;
    const CodeStep::At at = best_at(step);
    const SourcePlace& place = failed_.trace().places[at.place];
    Point point = point_at(place, at.nth, secrets_);
    const bool needs_filter = !place.is_result && is_shared(step) && way_ < Way::kByCount;
    if (needs_filter && way_ == Way::kByName && !lasting_name(step).empty()) {
      point.thread = Text::literal(lasting_name(step));
      point.nth = step.visit;
    } else if (const CodeStep& landmark = needs_filter ? landmark_for(step) : step; &landmark != &step) {
      point.same_thread = point_for(landmark);
      point.nth = std::ranges::count_if(failed_.trace().steps, [&](const CodeStep& other) {
        return other.party == step.party && other.at.front().place == at.place && other.came_us > landmark.came_us &&
               other.came_us <= step.came_us;
      });
    }
    return points_[step.key] = add_point(scenario_, std::move(point), name_for(place, secrets_));
  }

  PointId point_for_all(const SourcePlace& place) {
    if (const auto known = points_.find(place.key); known != points_.end()) return known->second;
    Point point = point_at(place, 1, secrets_);
    point.every = true;
    return points_[place.key] = add_point(scenario_, std::move(point), name_for(place, secrets_));
  }

  const Course& failed_;
  const Course& usual_;
  Scenario scenario_;
  const Secrets& secrets_;
  Way way_;
  bool doubts_stage_;
  std::map<StepKey, PointId> points_;
};

}  // namespace

std::vector<Wording> scenarios_for(const Constraints& constraints, const Course& failed, const Course& usual,
                                   const Scenario& base, const Secrets& secrets) {
  std::vector<Wording> all;
  using enum Namer::Way;
  for (const Namer::Way way : {kByName, kByEarlierStep, kByCount, kAloneOfCrowd}) {
    for (const bool doubts_stage : {false, true}) {
      std::optional<Wording> one = Namer(failed, usual, base, secrets, way, doubts_stage).write(constraints);
      if (one && std::ranges::count(all, one->scenario, &Wording::scenario) == 0) all.push_back(*std::move(one));
    }
  }
  return all;
}

Wording scenario_for(std::span<const Cue> cues, bool counts_arrivals, const Course& failed, const Course& usual,
                     const Scenario& base, const Secrets& secrets) {
  return Namer(failed, usual, base, secrets, counts_arrivals ? Namer::Way::kByCount : Namer::Way::kByName, false)
      .write(cues);
}

Wording scenario_for(std::span<const Pause> pauses, Scenario base, const Secrets& secrets) {
  Strings clauses;
  for (const Pause& pause : pauses) {
    Point point = point_at(*pause.place, pause.nth, secrets);
    point.inject = {.delay = whole_milliseconds(pause.length)};
    clauses.push_back(pause.place->is_result ? cat("a result of ", quoted(*pause.place, secrets), " comes ",
                                                   format_duration(point.inject->delay), " late")
                                             : cat("the program stalls for ", format_duration(point.inject->delay),
                                                   " at ", quoted(*pause.place, secrets)));
    add_point(base, std::move(point), name_for(*pause.place, secrets));
  }
  return {printable(join(clauses, ", and ")), std::move(base)};
}

}  // namespace miscue
