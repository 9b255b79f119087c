#include "runner/commands/hunt/code/planner.h"

#include <re2/re2.h>

#include <algorithm>

#include "runner/points/code/language.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// The rounds. A wait of less than half a second is one that a correct program must put up with.
constexpr std::array<Duration, 3> kHolds = {20ms, 120ms, 400ms};
constexpr std::array<Duration, 3> kStalls = {12ms, 50ms, 200ms};
/// Longer than this, a hold mostly finds time-outs.
constexpr Duration kLongestHold = 1500ms;

bool is_thread_step(const Course& course, const CodeStep& step) {
  const SourcePlace& place = course.place_of(step);
  return !place.is_result && language_of(place.file) != Language::kJavaScript;
}

bool synchronises(const std::string& line) {
  static const RE2 words("(?i)lock|<-|select|close|wait|notify|signal|atomic|cancel|join|start|submit|put|send|done",
                         RE2::Latin1);
  return RE2::PartialMatch(line, words);
}

}  // namespace

Planner::Planner(const Observation& seen, const Hunt& hunt) : seen_(seen), hunt_(hunt) {
  const Course& course = seen.course;
  // The tasks of one loop never run side by side, but goroutines do.
  std::set<std::pair<pid_t, int64_t>> threads;
  for (const CodeStep* step : course.turns()) {
    const Actor& actor = course.actor_of(*step).actor;
    const bool is_on_loop = language_of(course.place_of(*step).file) == Language::kPython;
    if (is_thread_step(course, *step)) threads.emplace(actor.pid, is_on_loop || actor.task == 0 ? actor.thread : -int64_t{actor.task});
  }
  threads_ = threads.size();
  add_candidates();
  if (has_threads()) add_places();
}

int Planner::promise_of(const CodeStep& step) const {
  const Course& course = seen_.course;
  int interest = 0;
  for (const CodeStep::At at : step.at) interest = std::max(interest, hunt_.focus.interest_in(course.trace().places[at.place]));
  return 2 * interest + (synchronises(course.place_of(step).text) ? 1 : 0) - (step.visit > 1 ? 2 : 0);
}

void Planner::add_candidates() {
  // A later pass of a loop, or a later worker of a pool, is much like those before it.
  constexpr uint32_t kMostVisits = 3;
  constexpr uint32_t kMostAtPlace = 6;
  constexpr int64_t kSoonUs = 2'000'000;
  const Course& course = seen_.course;
  const std::vector<const CodeStep*>& turns = course.turns();
  const bool has_timers = std::ranges::any_of(turns, &CodeStep::is_timer);
  std::set<ActorId> loops;
  for (const CodeStep* step : turns) {
    if (language_of(course.place_of(*step).file) == Language::kJavaScript) loops.insert(course.actor_of(*step).actor.id());
  }
  std::vector<Duration> gaps(turns.size());
  for (size_t turn = turns.size(), longest = turn; turn-- > 0;) {
    const int64_t next_us = turn + 1 < turns.size() ? turns[turn + 1]->came_us : turns[turn]->came_us;
    gaps[turn] = Duration(next_us - turns[turn]->came_us);
    if (longest == turns.size() || gaps[turn] >= gaps[longest] || turns[longest]->came_us > turns[turn]->came_us + kSoonUs) longest = turn;
    gaps[turn] = std::max(gaps[turn], gaps[longest]);
  }
  std::map<StepKey, size_t> last_turns;
  std::map<ActorId, size_t> results_seen;
  for (size_t turn = 0; turn < turns.size(); ++turn) {
    const CodeStep& step = *turns[turn];
    const SourcePlace& place = course.place_of(step);
    const Actor& actor = course.actor_of(step).actor;
    const bool is_first = !last_turns.contains(step.party);
    // Its party was switched out before it, as a parent is when it has started a thread.
    const bool follows_switch = std::exchange(last_turns[step.party], turn) + 1 != turn;
    const bool is_after_result = (results_seen[actor.thread] += place.is_result ? 1 : 0) > 0;
    if (step.is_timer || step.visit > kMostVisits || !hunt_.shard.has(step.key)) continue;
    // The sleep that it races with may have begun just before it.
    const Duration gap = std::max(gaps[turn], gaps[turn > 0 ? turn - 1 : 0]) * 5 / 4 + 10ms;
    Candidate candidate{&step, promise_of(step), turn == 0 ? 0ms : std::min(gap, kLongestHold)};
    const bool is_on_loop = !is_thread_step(course, step) || (actor.task != 0 && place.file.ends_with(".py"));
    if (place.is_result) {
      results_.candidates.push_back(candidate);
    } else if (is_on_loop && (has_timers || loops.size() > 1) && step.visit == 1) {
      stalls_.candidates.push_back({&step, candidate.promise + (is_after_result ? 2 : 0)});
    }
    if (is_thread_step(course, step) && has_threads() && step.at.front().nth <= kMostAtPlace &&
        !seen_.request.ignored_places.contains(place.key)) {
      candidate.promise += is_first ? 4 : follows_switch ? 2 : 0;
      pauses_.candidates.push_back(candidate);
    }
  }
  for (Queue* queue : {&pauses_, &results_, &stalls_}) sort(*queue);
}

// Two lines that name the same variable may well be two accesses to it, and holding the later of a thread's two such
// lines opens the window between them.
void Planner::add_places() {
  static const RE2 word(R"(([A-Za-z_]\w*))", RE2::Latin1);
  const Course& course = seen_.course;
  const auto words_of = [](const SourcePlace& place) {
    std::set<std::string> words;
    re2::StringPiece rest(place.text);
    for (std::string one; RE2::FindAndConsume(&rest, word, &one);) words.insert(one);
    return words;
  };
  std::map<std::string, std::set<StepKey>> users;
  std::map<StepKey, const CodeStep*> first_steps;
  StepKey eldest = 0;
  for (const CodeStep* step : course.turns()) {
    const SourcePlace& place = course.place_of(*step);
    if (eldest == 0) eldest = step->party;
    if (!is_thread_step(course, *step) || step->visit > 1 || seen_.request.ignored_places.contains(place.key)) continue;
    first_steps.emplace(place.key, step);
    for (const std::string& one : words_of(place)) users[one].insert(step->party);
  }
  std::vector<std::tuple<int, uint64_t, StepKey>> ranked;
  for (const auto& [key, step] : first_steps) {
    const auto is_shared = [&users](const std::string& one) { return users[one].size() > 1; };
    const int promise = promise_of(*step) + (step->party != eldest ? 2 : 0) + (course.parties_at(key) > 1 ? 1 : 0) +
                        (std::ranges::any_of(words_of(course.place_of(*step)), is_shared) ? 1 : 0);
    ranked.emplace_back(-promise, mix(key, hunt_.seed), key);
  }
  std::ranges::sort(ranked);
  for (const auto& [promise, chance, key] : ranked) places_.push_back(key);
}

// Each round has other candidates side by side, since two holds may undo each other.
void Planner::sort(Queue& queue) const {
  std::ranges::sort(queue.candidates, std::greater(), [&](const Candidate& one) {
    return std::pair(one.promise, mix(mix(one.step->key, hunt_.seed), queue.round));
  });
}

std::vector<std::pair<const CodeStep*, Duration>> Planner::take(Queue& queue, std::span<const Duration> lengths) {
  // More would seldom leave the run like the one that was watched.
  constexpr size_t kMostInOneRun = 32;
  const size_t most = std::min(kMostInOneRun, queue.candidates.size() / 4 + 1);
  const Duration room = std::max<Duration>(seen_.duration, 300ms);
  std::vector<std::pair<const CodeStep*, Duration>> taken;
  for (Duration waits{}; waits < room && taken.size() < most && queue.next < queue.candidates.size();) {
    const Candidate& candidate = queue.candidates[queue.next++];
    taken.emplace_back(candidate.step, std::max(lengths[queue.round % lengths.size()], candidate.gap));
    waits += taken.back().second;
  }
  if (queue.next == queue.candidates.size()) {
    queue.next = 0;
    ++queue.round;
    sort(queue);
  }
  return taken;
}

// With a priority for each place, or one place that goes last, a crowd of workers does not hide a race of two.
Planner::Idea Planner::random_schedule() {
  using enum Schedule::Policy;
  constexpr std::array kPolicies = {kByPlace, kByStep, kEldest, kByStep, kByParty, kByPlace};
  const size_t number = schedules_++ * hunt_.shard.count + hunt_.shard.index - 1;
  Idea idea{.schedule = {kPolicies[number % kPolicies.size()], mix(hunt_.seed, number)}, .story = "a random schedule"};
  if (idea.schedule.policy != kByStep && !places_.empty()) {
    const size_t turn = number - (number + 2) / kPolicies.size() - (number + 4) / kPolicies.size();
    idea.schedule.holds = {{places_[(turn + turn / places_.size()) % places_.size()], 0, kLongestHold.count()}};
  }
  return idea;
}

Planner::Idea Planner::long_holds(Queue& queue) {
  Idea idea{.schedule = {Schedule::Policy::kByParty, mix(hunt_.seed, ideas_)}};
  Strings names;
  for (const auto& [step, quiet] : take(queue, kHolds)) {
    const Duration longest = std::min(std::max(2 * quiet, kHolds.back()), kLongestHold);
    idea.schedule.holds.push_back({step->key, quiet.count(), longest.count()});
    idea.waits += longest;
    names.push_back(seen_.course.place_of(*step).label());
  }
  idea.story = cat(&queue == &results_ ? "late results at " : "pauses at ", join(names, ", "));
  return idea;
}

Planner::Idea Planner::stalls() {
  Idea idea;
  Strings names;
  for (const auto& [step, length] : take(stalls_, kStalls)) {
    idea.stalls.push_back({&seen_.course.place_of(*step), step->at.front().nth, length});
    idea.waits += length;
    names.push_back(idea.stalls.back().place->label());
  }
  idea.story = "stalls at " + join(names, ", ");
  return idea;
}

std::optional<Planner::Idea> Planner::next() {
  // By then, a schedule that turns up once in ten would most likely have come.
  constexpr size_t kMostRepeats = 30;
  // Each length twice, with other neighbours.
  constexpr size_t kRounds = 2 * kHolds.size();
  const auto is_open = [](const Queue& queue) { return !queue.candidates.empty() && queue.round < kRounds; };
  const bool has_schedules = has_threads() && (repeats_in_a_row_ < kMostRepeats || schedules_ < 2 * places_.size());
  // Schedules cost no waiting, so they get more turns.
  std::vector<Queue*> kinds(has_schedules ? 3 : 0, nullptr);
  for (Queue* queue : {&results_, &stalls_, &pauses_}) {
    if (is_open(*queue)) kinds.insert(queue == &results_ ? kinds.begin() : kinds.end(), queue);
  }
  if (kinds.empty()) return std::nullopt;
  Queue* queue = kinds[ideas_++ % kinds.size()];
  return queue == nullptr ? random_schedule() : queue == &stalls_ ? stalls() : long_holds(*queue);
}

void Planner::note(const Course& course) {
  uint64_t outcome = 0;
  for (const CodeStep* step : course.turns()) outcome = mix(mix(outcome, step->key), step->choice);
  repeats_in_a_row_ = outcomes_.insert(outcome).second ? 0 : repeats_in_a_row_ + 1;
}

void Planner::account(Hunt::Result& result) const {
  const size_t schedules = has_threads() ? std::max(schedules_, places_.size()) : 0;
  result.coverage.insert(
      result.coverage.end(),
      {{"schedules", schedules_, schedules, cat("the lines of ", threads_, " threads, interleaved at random")},
       {"paused threads", pauses_.tried(), pauses_.candidates.size(), "a thread that pauses at a line while the others go on"},
       {"late results", results_.tried(), results_.candidates.size(), "I/O, a child or a worker that ends late"},
       {"stalled loops", stalls_.tried(), stalls_.candidates.size(), "an event loop that stalls at a line, so that its timers fall due"}});
}

}  // namespace miscue
