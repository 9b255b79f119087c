#include "runner/points/syscall/matcher.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>

#include "fixture/base/sockets.h"
#include "runner/linux/proc.h"
#include "runner/linux/streams.h"

namespace miscue {
namespace {

/// What Linux keeps of a thread's name.
constexpr size_t kThreadNameLength = 15;

/// From 0 to `most`, as two names grow alike.
int resemblance(std::string_view one, std::string_view other, int most) {
  const size_t length = std::max({one.size(), other.size(), size_t{1}});
  const size_t alike = length - std::min(length, edit_distance(one, other));
  return 2 * alike < length ? 0 : static_cast<int>(most * alike / length);
}

}  // namespace

Selector::Selector(const Point& point, const Lookup& lookup) : point_(&point) {
  if (!point.syscall.empty()) number_ = syscall_number(point.syscall);
  takes_descriptor_ = point.is_system_call() && std::ranges::any_of(syscall_table(), [&](const SyscallSpec& spec) {
                        return (spec.number == number_ || spec.family == point.family) &&
                               spec.fd != SyscallSpec::kNone && !spec.has_address;
                      });
  if (point.path) path_.emplace(*point.path, lookup);
  if (point.exe) exe_.emplace(*point.exe, lookup);
  if (point.port) port_ = parse_port(point.port->expand(lookup));
  if (point.data) data_ = point.data->bind(lookup);
  if (point.process) process_ = point.process->bind(lookup);
  if (point.thread) thread_ = point.thread->expand(lookup);
}

bool Selector::matches_call(const Operation& operation) const {
  return operation.family() == point_->family || operation.number() == number_;
}

bool Selector::matches_details(const Operation& operation) const {
  return (!point_->fd || operation.fd() == point_->fd) && (!point_->mode || operation.opens_for(*point_->mode)) &&
         (!port_ || std::ranges::count(operation.ports(), *port_) > 0) &&
         (!data_ || data_->matches(operation.data())) &&
         (!point_->stream ||
          (stream_behind(operation.caller().thread, operation.fd().value_or(-1)) != 0) == point_->stream);
}

bool Selector::matches(const Operation& operation) const {
  return matches_call(operation) && (!path_ || operation.has_path(*path_)) && matches_details(operation) &&
         matches(operation.caller());
}

bool Selector::matches(const Caller& caller) const {
  if (!matches_command(caller)) return false;
  if (thread_) {
    const std::string name = proc::thread_name(caller.thread);
    if (name != thread_->substr(0, kThreadNameLength) && fnmatch(thread_->c_str(), name.c_str(), 0) != 0) return false;
  }
  return matches_program(caller);
}

bool Selector::matches_command(const Caller& caller) const {
  if (!process_) return true;
  // A program may have given itself another title since it started, and the user may know it by either.
  return !caller.command.empty() &&
         (process_->matches(caller.command) || process_->matches(proc::command_line(caller.thread)));
}

bool Selector::matches_program(const Caller& caller) const {
  return !exe_ || std::ranges::any_of(proc::program_paths(caller.thread),
                                      [this](const std::string& path) { return exe_->matches(path); });
}

int Selector::likeness(const Operation& operation) const {
  // The thing touched says most about what was meant, then the call, then who made it.
  constexpr int kSameThing = 10;
  constexpr int kSameCall = 4;
  constexpr int kSameDetails = 3;
  constexpr int kSameProcess = 2;
  int thing = 0;
  for (const std::string& path : operation.paths()) {
    if (!path_) break;
    thing =
        std::max(thing, path_->matches(path) ? kSameThing
                                             : resemblance(path_->last_component(), base_name(path), kSameThing - 1));
  }
  const bool same_call = matches_call(operation);
  if (thing == 0 && (!same_call || std::ranges::any_of(operation.paths(), is_system_path))) return 0;
  if (data_ && operation.paths().empty() && is_wake_up(operation.fd().value_or(0), operation.data())) return 0;
  return thing + (same_call ? kSameCall : 0) + (same_call && matches_details(operation) ? kSameDetails : 0) +
         (process_ && process_->matches(operation.caller().command) ? kSameProcess : 0);
}

OperationRecord Selector::record_of(const Operation& operation) const {
  return operation.to_record(path_ ? &*path_ : nullptr, port_);
}

bool Selector::needs_name_of(const Operation& open) const {
  return takes_descriptor_ && path_ && open.has_path(*path_);
}

void Selector::add_to(Interest& interest) const {
  // The kernel sorts out what it can. What is easily mistaken for the point still comes, for a miss to show: the other
  // standard output, and an open that writes for one that creates.
  if (point_->family && point_->fd) {
    interest.descriptors.emplace(*point_->family, *point_->fd);
    if (point_->fd == STDOUT_FILENO || point_->fd == STDERR_FILENO)
      interest.descriptors.insert({{*point_->family, STDOUT_FILENO}, {*point_->family, STDERR_FILENO}});
  } else if (point_->family == Family::kOpen && point_->mode.value_or(OpenMode::kRead) != OpenMode::kRead) {
    interest.changing_opens = true;
  } else if (point_->family) {
    interest.families.insert(*point_->family);
  }
  if (number_ >= 0) interest.numbers.insert(number_);
  if (!takes_descriptor_) return;
  // The address is also how a connection to the keeper is told from the program's own.
  interest.families.insert(Family::kConnect);
  if (path_) interest.families.insert(Family::kOpen);
  if (path_ || port_) interest.families.insert({Family::kBind, Family::kAccept});
}

}  // namespace miscue
