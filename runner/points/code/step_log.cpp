#include "runner/points/code/step_log.h"

#include <algorithm>

#include "runner/points/code/go_syntax.h"

namespace miscue {
namespace {

/// Code that others wrote, though it is kept in the project.
bool is_vendored(std::string_view name) {
  return std::ranges::any_of(split(name, '/'), [](std::string_view part) {
    return is_among({"vendor", "third_party", "testdata", "_deps"}, part);
  });
}

/// rustup's says that it lies in /rustc, and a distribution's in a folder such as /usr/src/rustc-1.63.0/library.
bool is_in_rusts_library(std::string_view path) {
  return path.starts_with("/rust") || (contains(path, "/rustc-") && contains(path, "/library/"));
}

/// Neither a bracket that closes something, nor the middle of a Python statement, is a step of its own.
bool is_step(const SourceFile& file, int line) {
  const auto first_token = file.code_lines().find(line);
  if (first_token == file.code_lines().end() || file.line(line).find_first_not_of("{})];, ") == std::string::npos)
    return false;
  return file.language() != Language::kPython ||
         statement_around(file.tokens(), first_token->second, Language::kPython).first == line;
}

}  // namespace

StepLog::StepLog(Project& project, const SourceContext& run)
    : project_(project), request_(*run.steps), stamps_(run.start) {
  const auto is_own = [this](const std::string& path) {
    return is_asked_for(path) ||
           !is_vendored(path.substr(path.starts_with(project_.cwd()) ? project_.cwd().size() : 0));
  };
  for (const std::string& path : project.find(is_own)) {
    std::error_code gone;
    if (language_of(path) != Language::kNative) own_paths_.insert(std::filesystem::weakly_canonical(path, gone));
  }
  if (request_.schedule.policy != Schedule::Policy::kNone) turns_.emplace(request_.schedule, run.start);
}

bool StepLog::is_asked_for(const std::string& path) const {
  return std::ranges::any_of(request_.libraries, std::bind_front(path_ends_in, path));
}

bool StepLog::is_listed(const SourceFile& file) const {
  return is_asked_for(file.path()) || (own_paths_.contains(file.path()) && !file.is_generated());
}

// A program may have been built far from where it runs.
bool StepLog::is_listed(const std::string& path) const {
  if (is_asked_for(path)) return true;
  if (path.starts_with(project_.cwd() + "/")) return !is_vendored(path.substr(project_.cwd().size()));
  return path.starts_with('/') && !is_vendored(path) && !is_system_path(path) && !contains(path, "/.") &&
         !is_in_rusts_library(path) && !contains(path, "/include/");
}

std::optional<size_t> StepLog::place_at(const Spot& spot, const std::string& path) {
  const auto [name, is_new] = names_.try_emplace(path);
  if (is_new) name->second = project_.short_name(path);
  const std::tuple where(spot.file, &name->second, spot.kind, spot.line);
  if (const auto known = indexes_.find(where); known != indexes_.end()) return known->second;
  const Language language = language_of(path);
  const bool is_script_line = spot.kind == CodeSelector::Kind::kLine && language == Language::kJavaScript;
  Place place{.spot = spot,
              .name = &name->second,
              .key = mix(mix(std::hash<std::string>()(name->second), spot.line), static_cast<uint64_t>(spot.kind)),
              .most_times = is_script_line ? request_.most_in_scripts : request_.most_times};
  if ((spot.file != nullptr && !is_step(*spot.file, spot.line)) || place.most_times == 0) return std::nullopt;
  // It keeps its place in a Go program, which would otherwise have to be compiled again.
  if (request_.ignored_places.contains(place.key)) place.most_times = 0;
  if (language == Language::kGo && contains(spot.file->line(spot.line), "select"))
    place.cases = cases_of_select(spot.file->tokens(), spot.line).value_or(0);
  places_.push_back(place);
  return indexes_[where] = places_.size() - 1;
}

StepKey StepLog::party_of(const OperationRecord& who, StepKey place, bool is_result) {
  // A task may move between threads.
  const ActorId actor = who.actor.task != 0 ? Actor{.task = who.actor.task}.id() : who.actor.id();
  const auto [known, is_new] = parties_.try_emplace(is_result ? std::pair(0, place) : std::pair(who.actor.pid, actor));
  if (is_new) ranks_[known->second = mix(place, beginnings_[place]++)] = parties_.size();
  return known->second;
}

std::optional<size_t> StepLog::add(std::span<const size_t> places, const OperationRecord& who, bool is_timer) {
  const bool is_result = places_[places.front()].spot.kind == CodeSelector::Kind::kAwait;
  CodeStep step{.came_us = stamps_.next(), .is_timer = is_timer};
  StepKey where = places_[places.front()].key;
  for (const size_t index : places) {
    Place& place = places_[index];
    if (!place.index) {
      place.index = trace_.places.size();
      trace_.places.push_back({.key = place.key,
                               .is_result = is_result,
                               .file = *place.name,
                               .line = place.spot.line,
                               .cases = place.cases});
    }
    step.at.push_back({*place.index, static_cast<uint32_t>(++place.times)});
    if (index != places.front()) where = mix(where, place.key);
  }
  step.party = party_of(who, where, is_result);
  step.visit = ++visits_[mix(step.party, where)];
  if (step.visit > CodeStep::kMostVisits && turns_) turns_->note_passing(0);
  if (step.visit > CodeStep::kMostVisits) return std::nullopt;
  step.key = mix(mix(step.party, where), step.visit);
  const auto [actor, is_new] = actors_.try_emplace({who.actor.id(), who.thread}, trace_.actors.size());
  if (is_new) trace_.actors.push_back(who);
  step.actor = actor->second;
  trace_.steps.push_back(std::move(step));
  return trace_.steps.size() - 1;
}

TurnPicker::Waiting StepLog::as_waiting(const CodeStep& step) const {
  const SourcePlace& place = trace_.place_of(step);
  return {step.key,     place.key,  key_of_pass(place.key, step.visit), step.party, ranks_.at(step.party),
          step.came_us, place.cases};
}

bool StepLog::takes_turns(size_t step) const {
  return turns_ && !trace_.steps[step].is_timer &&
         turns_->stops(as_waiting(trace_.steps[step]), trace_.actors[trace_.steps[step].actor].actor.pid);
}

void StepLog::pass(size_t step) {
  trace_.steps[step].started_us = stamps_.next();
  if (turns_) turns_->note_passing(trace_.steps[step].key);
}

void StepLog::hold(size_t step, Halt halt) {
  const CodeStep& held = trace_.steps[step];
  const SourcePlace& place = trace_.place_of(held);
  turns_->add({as_waiting(held), trace_.actors[held.actor].actor, !place.is_result, std::move(halt.is_alive),
               [this, step, go = std::move(halt.go)](int choice) {
                 trace_.steps[step].started_us = stamps_.next();
                 go(choice);
               }});
}

void StepLog::watch(Poller& poller) {
  if (turns_) turns_->turn(poller);
}

// Naming a place takes a search of its file, which would upset the timing of the run.
void StepLog::conclude(RunRecord& record) const {
  record.steps = trace_;
  for (const Place& place : places_) {
    if (place.index && place.spot.file != nullptr) name_place(place.spot, project_, record.steps.places[*place.index]);
  }
}

}  // namespace miscue
