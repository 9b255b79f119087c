#include "runner/commands/hunt/code/openings.h"

#include <re2/re2.h>

#include <algorithm>

#include "runner/points/code/language.h"

namespace miscue {
namespace {

Strings all_matches(const RE2& pattern, const std::string& text) {
  Strings found;
  re2::StringPiece rest(text);
  for (std::string one; RE2::FindAndConsume(&rest, pattern, &one);) found.push_back(one);
  return found;
}

/// Knows which parties read and write each word.
class Words {
 public:
  explicit Words(const Course& course) {
    std::set<std::pair<StepKey, StepKey>> seen;
    for (const CodeStep* step : course.turns()) {
      const SourcePlace& place = course.place_of(*step);
      if (!is_thread_step(course, *step) || !seen.emplace(step->party, place.key).second) continue;
      for (const std::string& word : named_in(place.text)) readers_[word].insert(step->party);
      for (const std::string& word : written_in(place.text)) writers_[word].insert(step->party);
    }
  }

  /// Whether the line reads what another party writes, or writes what another reads.
  bool conflicts(const std::string& line, StepKey party) {
    const auto has_other = [party](const std::set<StepKey>& all) { return all.size() > all.count(party); };
    return std::ranges::any_of(named_in(line), [&](const std::string& word) { return has_other(writers_[word]); }) ||
           std::ranges::any_of(written_in(line), [&](const std::string& word) { return has_other(readers_[word]); });
  }

 private:
  static Strings named_in(const std::string& line) {
    static const RE2 word(R"(([A-Za-z_]\w*))", RE2::Latin1);
    return all_matches(word, line);
  }

  static Strings written_in(const std::string& line) {
    static const RE2 written(R"(([A-Za-z_]\w*)(?:\[[^\]]*\])?\s*(?:[-+*|&]?=[^=]|\+\+|--|<-|)"
                             R"(\.(?i:store|add|put|set|append|push|pop|remove|delete|clear|insert|close)))",
                             RE2::Latin1);
    return all_matches(written, line);
  }

  std::map<std::string, std::set<StepKey>> readers_;
  std::map<std::string, std::set<StepKey>> writers_;
};

int promise_between(const SourcePlace& before, const SourcePlace& after, StepKey party, Words& words) {
  static const RE2 unlocks("(?i)unlock|release", RE2::Latin1);
  static const RE2 locks("(?i)lock|acquire|synchronized", RE2::Latin1);
  const bool has_unlocked = RE2::PartialMatch(before.text, unlocks);
  const bool has_locked = !has_unlocked && RE2::PartialMatch(before.text, locks);
  const bool will_unlock = RE2::PartialMatch(after.text, unlocks);
  const bool will_lock = !will_unlock && RE2::PartialMatch(after.text, locks);
  // Just inside a lock, the others can only wait, unless there is a second lock.
  if (has_locked || will_unlock) return has_locked && will_lock ? 5 : 0;
  return (words.conflicts(before.text, party) || has_unlocked ? 3 : 1) +
         (words.conflicts(after.text, party) || synchronises(after.text) ? 2 : 0);
}

/// Of the step at this index among those of its party, going by its line and the one before.
int promise_at(const Course& course, std::span<const CodeStep* const> steps, size_t index, Words& words) {
  const CodeStep& step = *steps[index];
  const SourcePlace& place = course.place_of(step);
  const int for_pass = place.cases > 1 ? 2 : step.visit > 1 ? -1 : 0;
  // A thread's start is where it may be overtaken whole. In machine code, its first line is only the function's head.
  if (index == 0) return 1 + for_pass;
  const bool follows_head = index == 1 && language_of(place.file) == Language::kNative;
  const bool only_ends = index + 1 == steps.size() && !synchronises(place.text);
  return (follows_head ? -1 : promise_between(course.place_of(*steps[index - 1]), place, step.party, words)) +
         for_pass - (only_ends ? 3 : 0);
}

/// For each step of a party, whether it runs between the read and the write of a line such as `total += 1`. That lasts
/// up to the next line of the same function.
std::vector<bool> inside_updates(const Course& course, std::span<const CodeStep* const> steps, Words& words) {
  constexpr int kNextLine = 6;
  std::vector<bool> inside;
  const SourcePlace* update = nullptr;
  for (const CodeStep* step : steps) {
    const SourcePlace& place = course.place_of(*step);
    if (update != nullptr && place.file == update->file && place.line > update->line &&
        place.line <= update->line + kNextLine)
      update = nullptr;
    inside.push_back(update != nullptr);
    if (contains(place.text, "+=") && words.conflicts(place.text, step->party)) update = &place;
  }
  return inside;
}

int other_case(const SourcePlace& place, int taken) {
  if (place.cases < 2) return 0;
  return taken == place.cases ? 1 : place.cases;
}

}  // namespace

bool is_thread_step(const Course& course, const CodeStep& step) {
  const SourcePlace& place = course.place_of(step);
  return !place.is_result && language_of(place.file) != Language::kJavaScript;
}

bool synchronises(const std::string& line) {
  static const RE2 words("(?i)lock|<-|select|close|wait|notify|signal|atomic|cancel|join|start|submit|put|send|done",
                         RE2::Latin1);
  return RE2::PartialMatch(line, words);
}

std::vector<Opening> find_openings(const Course& course, const Focus& focus, uint64_t seed) {
  // A later pass of a loop is much like those before it.
  constexpr uint32_t kMostVisits = 5;
  Words words(course);
  std::map<StepKey, std::vector<const CodeStep*>> by_party;
  int64_t company_us = 0;
  for (const CodeStep* step : course.turns()) {
    if (!is_thread_step(course, *step)) continue;
    by_party[step->party].push_back(step);
    if (by_party.size() == 2 && company_us == 0) company_us = by_party[step->party].front()->came_us;
  }
  std::map<StepKey, Opening> openings;
  for (const auto& [party, steps] : by_party) {
    // The first thread may go on for a line or two before the second is seen.
    const auto in_company = std::ranges::lower_bound(steps, company_us, {}, &CodeStep::started_us) - steps.begin();
    const std::vector<bool> in_update = inside_updates(course, steps, words);
    // The thread that starts the others mostly only does that, and then waits.
    const int for_party = steps.front()->came_us >= company_us ? 2 : 0;
    for (size_t index = std::max<ptrdiff_t>(in_company, 2) - 2; index < steps.size(); ++index) {
      const CodeStep& step = *steps[index];
      const SourcePlace& place = course.place_of(step);
      if (step.visit > kMostVisits) continue;
      const int promise = promise_at(course, steps, index, words) + for_party + 2 * focus.interest_in(place) +
                          4 * (static_cast<int>(in_update[index]) - static_cast<int>(std::cmp_less(index, in_company)));
      const StepKey pass = key_of_pass(place.key, step.visit);
      Opening& opening =
          openings.try_emplace(pass, Opening{pass, {}, promise, other_case(place, step.choice)}).first->second;
      opening.promise = std::max(opening.promise, promise);
      if (opening.parties.empty() || opening.parties.back() != party) opening.parties.push_back(party);
    }
  }
  std::vector<Opening> ranked;
  ranked.reserve(openings.size());
  for (auto& [pass, opening] : openings) ranked.push_back(std::move(opening));
  std::ranges::sort(ranked, std::greater(),
                    [seed](const Opening& one) { return std::pair(one.promise, mix(one.pass, seed)); });
  return ranked;
}

}  // namespace miscue
