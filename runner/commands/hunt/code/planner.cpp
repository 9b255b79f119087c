#include "runner/commands/hunt/code/planner.h"

#include <algorithm>

#include "runner/points/code/language.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// The rounds. A wait of less than half a second is one that a correct program must put up with.
constexpr std::array<Duration, 3> kHolds = {20ms, 120ms, 400ms};
constexpr std::array<Duration, 3> kStalls = {12ms, 50ms, 200ms};
/// One schedule in this many is wholly random.
constexpr size_t kCycle = 4;
/// Longer than this, a hold mostly finds time-outs.
constexpr Duration kLongestHold = 1500ms;

/// The tasks of one loop never run side by side, but goroutines do.
size_t count_threads(const Course& course) {
  std::set<std::pair<pid_t, int64_t>> threads;
  for (const CodeStep* step : course.turns()) {
    const Actor& actor = course.actor_of(*step).actor;
    const bool is_on_loop = language_of(course.place_of(*step).file) == Language::kPython;
    if (is_thread_step(course, *step))
      threads.emplace(actor.pid, is_on_loop || actor.task == 0 ? actor.thread : -int64_t{actor.task});
  }
  return threads.size();
}

/// A stall matters only if a timer or another loop can get ahead meanwhile.
bool can_stall(const Course& course) {
  std::set<ActorId> loops;
  for (const CodeStep* step : course.turns()) {
    if (language_of(course.place_of(*step).file) == Language::kJavaScript)
      loops.insert(course.actor_of(*step).actor.id());
  }
  return loops.size() > 1 || std::ranges::any_of(course.turns(), &CodeStep::is_timer);
}

/// For each turn, a little more than the longest silence soon after it.
std::vector<Duration> holds_to_outlast_sleeps(const std::vector<const CodeStep*>& turns) {
  constexpr int64_t kSoonUs = 2'000'000;
  std::vector<Duration> holds(turns.size());
  Duration longest{};
  int64_t longest_from_us = 0;
  for (size_t turn = turns.size(); turn-- > 1;) {
    // The sleep that a step races with may have begun just before it.
    const int64_t from_us = turns[turn - 1]->came_us;
    const Duration gap(turns[turn]->came_us - from_us);
    if (gap >= longest || longest_from_us > from_us + kSoonUs)
      std::tie(longest, longest_from_us) = std::pair(gap, from_us);
    holds[turn] = std::min<Duration>(longest * 5 / 4 + 10ms, kLongestHold);
  }
  return holds;
}

}  // namespace

Planner::Planner(const Observation& seen, const Hunt& hunt)
    : seen_(seen), hunt_(hunt), threads_(count_threads(seen.course)) {
  add_candidates();
  if (has_threads()) add_openings(seen.course);
  for (const CodeStep* step : seen.course.turns()) {
    if (is_thread_step(seen.course, *step) && step->party == seen.course.turns().front()->party)
      last_of_first_ = step->key;
  }
}

int Planner::promise_of(const CodeStep& step) const {
  const Course& course = seen_.course;
  int interest = 0;
  for (const CodeStep::At at : step.at)
    interest = std::max(interest, hunt_.focus.interest_in(course.trace().places[at.place]));
  return 2 * interest + (synchronises(course.place_of(step).text) ? 1 : 0) - (step.visit > 1 ? 2 : 0);
}

void Planner::add_candidates() {
  // A later pass of a loop, or a later worker of a pool, is much like those before it.
  constexpr uint32_t kMostVisits = 3;
  constexpr uint32_t kMostAtPlace = 6;
  const Course& course = seen_.course;
  const std::vector<const CodeStep*>& turns = course.turns();
  const bool has_stalls = can_stall(course);
  const std::vector<Duration> holds = holds_to_outlast_sleeps(turns);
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
    Candidate candidate{&step, promise_of(step), holds[turn]};
    const bool is_on_loop = !is_thread_step(course, step) || (actor.task != 0 && place.file.ends_with(".py"));
    if (place.is_result) {
      results_.candidates.push_back(candidate);
    } else if (is_on_loop && has_stalls && step.visit == 1) {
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

void Planner::add_openings(const Course& course) {
  for (Opening& opening : find_openings(course, hunt_.focus, hunt_.seed)) {
    if (known_openings_.insert(opening.pass).second) openings_.push_back(std::move(opening));
  }
  const size_t tried = std::min(openings_tried_ * hunt_.shard.count, openings_.size());
  std::ranges::stable_sort(std::span(openings_).subspan(tried), std::greater(), &Opening::promise);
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
  // Two holds may undo each other, which is worth the risk where runs are slow.
  const size_t parts = &queue == &stalls_ ? 1 : seen_.duration > 1s ? 2 : 4;
  const size_t count = queue.candidates.size();
  // But holds on all of them would keep their order in every round.
  const size_t most = std::min({kMostInOneRun, count / parts + 1, parts > 1 && count > 1 ? count - 1 : count});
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

// Three in four make one switch: the threads that come to one line go first, and wait there until all others have had
// their way. A crowd of workers does not hide a race from that. The fourth has switches anywhere.
Planner::Idea Planner::next_schedule() {
  using enum Schedule::Policy;
  // Enough for a thread that waits for a local socket or a file to be back.
  constexpr int64_t kQuietUs = 3000;
  const size_t number = schedules_++;
  const uint64_t seed = mix(mix(hunt_.seed, hunt_.shard.index), number);
  Idea idea{.schedule = {number % (2 * kCycle) == 0 ? kByStep : kByPlace, seed}, .story = "a random schedule"};
  if (number % kCycle != 0 && !openings_.empty()) {
    const size_t turn = openings_tried_++ * hunt_.shard.count + hunt_.shard.index - 1;
    const Opening& opening = openings_[turn % openings_.size()];
    const size_t round = turn / openings_.size();
    idea.schedule.policy = round == 0 ? kEldest : round % 2 == 0 ? kByStep : kByParty;
    if (round % 4 < 3) idea.schedule.leaders = opening.parties;
    idea.schedule.holds = {{opening.pass, kQuietUs, kHolds.back().count()}};
    if (round == 0 && opening.choice != 0) idea.schedule.choices = {{opening.pass, opening.choice}};
    idea.story = "a schedule with one switch";
  }
  // A program mostly ends with its first thread, and would take the others along before they have run.
  if (number % (kCycle + 1) != kCycle)
    idea.schedule.holds.push_back({last_of_first_, 2 * kQuietUs, kHolds.back().count()});
  idea.waits = kHolds.back() * std::ssize(idea.schedule.holds);
  idea.is_schedule = true;
  return idea;
}

Planner::Idea Planner::long_holds(Queue& queue) {
  Idea idea{
      .schedule = {has_threads() ? Schedule::Policy::kByParty : Schedule::Policy::kFree, mix(hunt_.seed, ideas_)}};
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
  const bool has_schedules = has_threads() ? repeats_in_a_row_ < kMostRepeats || openings_tried_ < openings_.size()
                                           : threads_ == 1 && schedules_ == 0;
  // Where a long hold takes as long as many runs, schedules get more turns.
  std::vector<Queue*> kinds(!has_schedules                                                ? 0
                            : seen_.course.record().duration_us < Duration(100ms).count() ? 8
                                                                                          : 1,
                            nullptr);
  for (Queue* queue : {&results_, &stalls_, &pauses_}) {
    if (is_open(*queue)) kinds.insert(queue == &results_ ? kinds.begin() : kinds.end(), queue);
  }
  if (kinds.empty()) return std::nullopt;
  Queue* queue = kinds[ideas_++ % kinds.size()];
  return queue == nullptr ? next_schedule() : queue == &stalls_ ? stalls() : long_holds(*queue);
}

std::optional<Planner::Idea> Planner::next_switch() {
  if (openings_tried_ >= openings_.size()) return std::nullopt;
  ++ideas_;
  if (schedules_ % kCycle == 0) ++schedules_;
  return next_schedule();
}

bool Planner::is_promising() const {
  // Most races that a schedule finds at all have shown by then.
  constexpr size_t kFirstIdeas = 32;
  const auto is_fresh = [](const Queue& queue) { return !queue.candidates.empty() && queue.round == 0; };
  return is_fresh(results_) || is_fresh(stalls_) || (has_threads() && ideas_ < kFirstIdeas);
}

void Planner::note(const Course& course) {
  // A schedule may show lines that no run before has had, and threads that a plain run ends too soon for.
  threads_ = std::max(threads_, count_threads(course));
  if (has_threads()) add_openings(course);
  uint64_t outcome = 0;
  for (const CodeStep* step : course.turns()) outcome = mix(mix(outcome, step->key), step->choice);
  repeats_in_a_row_ = outcomes_.insert(outcome).second ? 0 : repeats_in_a_row_ + 1;
}

void Planner::account(Hunt::Result& result) const {
  const size_t schedules = has_threads() ? schedules_ - openings_tried_ : 0;
  result.coverage.insert(
      result.coverage.end(),
      {{"switches", std::min(openings_tried_, openings_.size()), openings_.size(),
        "a line in front of which the other threads overtake one"},
       {"schedules", schedules, schedules, cat("the lines of ", threads_, " threads, interleaved at random")},
       {"paused threads", pauses_.tried(), pauses_.candidates.size(),
        "a thread that pauses at a line while the others go on"},
       {"late results", results_.tried(), results_.candidates.size(), "I/O, a child or a worker that ends late"},
       {"stalled loops", stalls_.tried(), stalls_.candidates.size(),
        "an event loop that stalls at a line, so that its timers fall due"}});
}

}  // namespace miscue
