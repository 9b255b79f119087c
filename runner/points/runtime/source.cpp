#include "runner/points/runtime/source.h"

#include <fcntl.h>

#include <algorithm>

#include "fixture/base/sockets.h"
#include "fixture/base/units.h"
#include "runner/linux/proc.h"
#include "runner/log/log.h"
#include "runner/points/link/listeners.h"
#include "runner/points/runtime/go_build.h"

namespace miscue {
namespace {

bool is_exec(const Point& point) {
  const auto* call = point.as<SyscallSelector>();
  return call != nullptr && (call->family == Family::kExec || call->syscall.starts_with("exec"));
}

/// The JVM says on stderr what each of its variables holds, and nothing turns that off.
void hide_notice(Surroundings& surroundings, std::string_view opening, const char* variable,
                 const std::string& users_value) {
  const auto notice = [&](const std::string& text) { return cat(opening, "Picked up ", variable, ": ", text, "\n"); };
  surroundings.notices.emplace_back(notice(surroundings.program[variable]),
                                    users_value.empty() ? "" : notice(users_value));
}

/// With an agent that can set breakpoints, HotSpot's frames are larger, and a deep recursion would overflow the usual
/// 1 MiB. Only the launcher's own variable reaches the main thread, and a size on the command line comes after it.
void give_jvm_more_stack(Surroundings& surroundings) {
  constexpr const char* kVariable = "JDK_JAVA_OPTIONS";
  const std::string& tool_options = surroundings.program[adapter_variable(Language::kJava)];
  if (contains(tool_options, "-Xss") || contains(tool_options, "ThreadStackSize")) return;
  const std::string users_value = surroundings.program[kVariable];
  surroundings.program[kVariable] = cat("-Xss2048k", users_value.empty() ? "" : " ", users_value);
  hide_notice(surroundings, "NOTE: ", kVariable, users_value);
}

}  // namespace

RuntimeSource::RuntimeSource(PlaceSearches& searches, Project& project, StepLog* steps, const SourceContext& run)
    : searches_(searches), steps_(steps), run_(run), places_(searches, project, steps) {
  for (const Language language : kAdapted) {
    const AdapterOrders orders{places_.names_to_watch(language), places_.reaches_libraries(language),
                               places_.has_awaits(language), steps != nullptr};
    const bool is_built = language != Language::kJava || !adapter_file("jvm/agent.so").empty();
    if (orders.names.empty() || !is_built) continue;
    if (!folder_) folder_.emplace(run.plain_state_path() + "/adapters");
    folder_->install(language, orders);
    languages_.push_back(language);
  }
  if (!folder_) return;
  listener_ = listen_at(folder_->socket());
  fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
}

void RuntimeSource::amend(Surroundings& surroundings) {
  // A shim is one more exec, and by another program than the user would expect.
  const bool has_shims = run_.trace == nullptr && std::ranges::none_of(run_.points, is_exec);
  for (const Language language : languages_) {
    const char* variable = adapter_variable(language);
    if (language == Language::kGo && !prepare_go(surroundings)) continue;
    const std::string users_value = surroundings.program[variable];
    folder_->add_to(surroundings.program, language);
    if (language == Language::kJava) {
      hide_notice(surroundings, "", variable, users_value);
      give_jvm_more_stack(surroundings);
    }
    // A program that `setup` builds must have the points too.
    if (language == Language::kGo) surroundings.own[variable] = surroundings.program[variable];
    if (has_shims) folder_->add_shims(surroundings.program, language);
    log::debug(cat("the ", runtime_name(language), " adapter is in ", variable, "=", surroundings.program[variable]));
  }
}

bool RuntimeSource::prepare_go(Surroundings& surroundings) {
  const std::string flags = users_go_flags(surroundings.program);
  if (contains(flags, "-overlay") || contains(flags, "-toolexec")) {
    if (steps_ != nullptr) return false;
    throw std::runtime_error("points in Go need -overlay and -toolexec for themselves, but GOFLAGS has one: " + flags);
  }
  std::vector<const WatchedPlace*> places;
  for (const std::string& path : places_.own_paths(Language::kGo))
    std::ranges::copy(places_.in(path, false), std::back_inserter(places));
  for (const WatchedPlace* place : places) {
    for (const PointId point : place->points) {
      const auto* fault = run_.points[point].fault_of<CodeSelector>();
      const std::string objection = fault != nullptr ? objection_to_case(place->spot, fault->select_case) : "";
      if (!objection.empty()) throw std::runtime_error(searches_.at(point).complaint(objection));
    }
  }
  if (places.empty()) return false;
  surroundings.program[prepare_go_build(folder_->folder_of(Language::kGo), places, run_.cwd)] = folder_->socket();
  surroundings.program["GOFLAGS"] = flags;
  return true;
}

void RuntimeSource::watch(Poller& poller) {
  std::erase_if(visits_, [](const auto& visit) { return !visit->socket(); });
  for (const auto& visit : visits_) {
    if (visit->has_unsent()) {
      poller.on_ready(visit->socket().get(), POLLOUT, [visit] { visit->send_more(); });
    } else {
      poller.on_readable(visit->socket().get(), [this, visit] { hear(visit); });
    }
  }
  if (!listener_) return;
  poller.on_readable(listener_.get(), [this] {
    for (Fd& socket : accept_waiting(listener_.get()))
      hear(visits_.emplace_back(std::make_shared<AdapterVisit>(std::move(socket))));
  });
}

void RuntimeSource::hear(const std::shared_ptr<AdapterVisit>& visit) {
  if (!visit->socket()) return;
  run_.scheduler.note_activity();
  const std::vector<Strings> requests = visit->receive();
  const bool has_hung_up = !visit->socket();
  for (const Strings& request : requests) answer(visit, request);
  if (!has_hung_up || visit->state == AdapterVisit::State::kAsking || visit->step) return;
  // A point that dies of its own injected signal has still happened.
  if (visit->was_signalled && visit->state == AdapterVisit::State::kStarted) run_.scheduler.done(*visit, true);
  run_.scheduler.lose(*visit);
}

void RuntimeSource::answer(const std::shared_ptr<AdapterVisit>& visit, const Strings& request) {
  const std::string& verb = request.front();
  const int64_t number = request.size() == 2 ? parse_integer(request[1]).value_or(0) : 0;
  if (visit->step) {
    if (verb == "took") steps_->note_choice(*visit->step, static_cast<int>(number));
    if (verb == "done") visit->finish("");
    return;
  }
  if (visit->state == AdapterVisit::State::kStarted) {
    visit->has_blocked = visit->has_blocked || verb == "blocks";
    visit->has_been_delivered = true;
    visit->is_preparing = false;
    const auto* fault = run_.points[visit->point].fault_of<CodeSelector>();
    if (verb == "took" && fault != nullptr && fault->select_case == number) cases_taken_.insert(visit->point);
    if (verb != "done") return;
    visit->state = AdapterVisit::State::kLeaving;
    visit->operation.result = "ok";
    run_.scheduler.done(*visit, true);
    run_.scheduler.leave(*visit);
    return visit->say(AdapterVisit::kWait);
  }
  if (visit->state != AdapterVisit::State::kAsking) return;
  if (verb == "reach" && request.size() >= 5) return admit(visit, request);
  const std::string argument = request.size() == 2 ? request[1] : "";
  if (verb == "fail" && steps_ == nullptr) throw std::runtime_error(argument);
  if (verb == "warn" || verb == "fail") warnings_.insert(argument);
  std::string lines;
  if (verb == "load") {
    has_heard_from_go_ = has_heard_from_go_ || language_of(argument) == Language::kGo;
    for (const WatchedPlace* place : places_.in(argument, true)) lines += is_wanted(*place) ? place->for_adapter() : "";
  }
  visit->finish(lines);
}

bool RuntimeSource::is_wanted(const WatchedPlace& place) const {
  return (place.listed && steps_->is_wanted(*place.listed)) ||
         std::ranges::any_of(place.points, [this](PointId point) { return run_.counter.is_armed(point); });
}

bool RuntimeSource::is_awaited() const {
  return await_ready(listener_.get(), POLLIN, Clock::now()) != 0 || std::ranges::any_of(visits_, [](const auto& visit) {
           return visit->socket() && (visit->state == AdapterVisit::State::kAsking ||
                                      await_ready(visit->socket().get(), POLLIN, Clock::now()) != 0);
         });
}

void RuntimeSource::admit(const std::shared_ptr<AdapterVisit>& visit, const Strings& request) {
  std::vector<WatchedPlace*> places;
  for (const std::string_view id : split(request[1], ',')) places.push_back(places_.find(id));
  std::erase_if(places, [this](const WatchedPlace* place) { return place == nullptr || !is_wanted(*place); });
  if (places.empty()) return visit->finish(AdapterVisit::kNeverAgain);

  const pid_t pid = visit->peer();
  const std::string command = run_.command_of(pid);
  const Caller caller{pid, proc::thread_known_as(pid, parse_integer(request[2]).value_or(0)).value_or(pid), command,
                      static_cast<uint32_t>(parse_integer(request[3]).value_or(0)), request[4]};
  const OperationRecord who{.actor = caller.actor(),
                            .process = command,
                            .thread = caller.thread == pid && caller.task == 0 ? "" : request[4]};
  std::vector<size_t> listed;
  for (const WatchedPlace* place : places) {
    if (place->listed && steps_->is_wanted(*place->listed)) listed.push_back(*place->listed);
  }
  std::optional<size_t> step;
  if (!listed.empty()) step = steps_->add(listed, who, request.back() == "timer");

  std::map<PointId, const WatchedPlace*> fits;
  for (const WatchedPlace* place : places) {
    for (const PointId point : place->points) {
      if (searches_.at(point).admits(caller, [&] { return record_at(place->spot, place->path, who); }))
        fits.emplace(point, place);
    }
  }
  std::vector<PointId> fitting;
  fitting.reserve(fits.size());
  for (const auto& [point, place] : fits) fitting.push_back(point);
  const std::optional<PointId> became = run_.count(fitting, who.actor);
  if (step && !became && steps_->takes_turns(*step)) return take_step(visit, *step, *places.front());
  if (step) steps_->pass(*step);
  if (!became) return visit->finish(AdapterVisit::kSkip);

  const WatchedPlace& place = *fits.at(*became);
  visit->state = AdapterVisit::State::kHeld;
  visit->point = *became;
  visit->operation = record_at(place.spot, place.path, who);
  visit->holds_thread = place.spot.kind != CodeSelector::Kind::kAwait;
  const bool is_go = language_of(place.path) == Language::kGo;
  visit->is_preparing = language_of(place.path) == Language::kJava;
  visit->asks_for_block = is_go && run_.watched_for_block.contains(*became);
  if (visit->holds_thread && !is_go) visit->thread.emplace(pid, caller.thread);
  visit->is_keeper_awaited = [this] { return is_awaited(); };
  run_.scheduler.arrive(visit);
  if (visit->state == AdapterVisit::State::kHeld) visit->say(AdapterVisit::kWait);
}

// A thread just waits for its answer. Following it through its line would cost time, and only a `select` needs that.
void RuntimeSource::take_step(const std::shared_ptr<AdapterVisit>& visit, size_t step, const WatchedPlace& place) {
  const bool is_result = place.spot.kind == CodeSelector::Kind::kAwait;
  visit->step = step;
  visit->state = AdapterVisit::State::kHeld;
  if (is_result) visit->say(AdapterVisit::kWait);
  steps_->hold(step, {[visit] { return static_cast<bool>(visit->socket()); },
                      [visit, is_result](int choice) {
                        if (choice == 0 && !is_result) return visit->finish(AdapterVisit::kSkip);
                        visit->say(choice == 0 ? "g" : cat(choice, "g"));
                      }});
}

void RuntimeSource::conclude(RunRecord& record) const {
  record.warnings.insert(record.warnings.end(), warnings_.begin(), warnings_.end());
  for (const auto& [id, search] : searches_) {
    const auto* fault = search.point.fault_of<CodeSelector>();
    if (fault == nullptr || fault->select_case == 0 || !record.points[id].matched) continue;
    record.points[id].injected = cases_taken_.contains(id);
    if (!cases_taken_.contains(id)) record.points[id].detail = cat("case ", fault->select_case, " was not ready");
  }
}

void RuntimeSource::require_adapter(const PlaceSearch& search, Language language, bool exists) const {
  if (language == Language::kNative || (language == Language::kGo && (!exists || has_heard_from_go_))) return;
  if (std::ranges::count(languages_, language) == 0)
    throw std::runtime_error(search.complaint("is in Java, but this miscue was built where there was no JDK"));
  if (folder_->was_loaded(language)) return;
  const std::string absence = exists ? "" : cat(". The project has no file ", quote(search.query.file()), " either");
  throw ProgramTrouble(search.complaint(cat("cannot be seen, because no process loaded miscue's ",
                                            runtime_name(language), " adapter: ", adapter_needs(language), absence)));
}

}  // namespace miscue
