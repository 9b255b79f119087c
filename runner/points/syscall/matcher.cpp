#include "runner/points/syscall/matcher.h"

#include <unistd.h>

#include <algorithm>

#include "fixture/base/sockets.h"
#include "runner/linux/streams.h"

namespace miscue {
namespace {

/// From 0 to `most`, as two names grow alike.
int resemblance(std::string_view one, std::string_view other, int most) {
  const size_t length = std::max({one.size(), other.size(), size_t{1}});
  const size_t alike = length - std::min(length, edit_distance(one, other));
  return 2 * alike < length ? 0 : static_cast<int>(most * alike / length);
}

}  // namespace

SyscallMatcher::SyscallMatcher(const Selected<SyscallSelector>& point, const SourceContext& run)
    : selector_(point.selector), caller_(point.id, run) {
  if (!selector_.syscall.empty()) number_ = syscall_number(selector_.syscall);
  takes_descriptor_ = std::ranges::any_of(syscall_table(), [this](const SyscallSpec& spec) {
    return (spec.number == number_ || spec.family == selector_.family) && spec.fd != SyscallSpec::kNone &&
           !spec.has_address;
  });
  if (selector_.path) path_.emplace(*selector_.path, run.lookup);
  if (selector_.port) port_ = parse_port(selector_.port->expand(run.lookup));
  if (selector_.data) data_ = selector_.data->bind(run.lookup);
}

bool SyscallMatcher::matches_call(const Operation& operation) const {
  return operation.family() == selector_.family || operation.number() == number_;
}

const char* SyscallMatcher::mismatch_in_details(const Operation& operation) const {
  if (selector_.fd && operation.fd() != selector_.fd) return "fd";
  if (selector_.mode && !operation.opens_for(*selector_.mode)) return "mode";
  if (port_ && std::ranges::count(operation.ports(), *port_) == 0) return "port";
  if (data_ && !data_->matches(operation.data())) return "data";
  if (!selector_.stream) return nullptr;
  const bool is_stream = stream_behind(operation.caller().thread, operation.fd().value_or(-1)) != 0;
  return is_stream == selector_.stream ? nullptr : "stream";
}

const char* SyscallMatcher::mismatch(const Operation& operation) const {
  if (!matches_call(operation)) return selector_.family ? "call" : "syscall";
  if (path_ && !operation.has_path(*path_)) return "path";
  const char* detail = mismatch_in_details(operation);
  return detail != nullptr ? detail : caller_.mismatch(operation.caller());
}

int SyscallMatcher::likeness(const Operation& operation) const {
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
  return thing + (same_call ? kSameCall : 0) +
         (same_call && mismatch_in_details(operation) == nullptr ? kSameDetails : 0) +
         (caller_.names(operation.caller().command) ? kSameProcess : 0);
}

OperationRecord SyscallMatcher::record_of(const Operation& operation) const {
  return operation.to_record(path_ ? &*path_ : nullptr, port_);
}

bool SyscallMatcher::needs_name_of(const Operation& open) const {
  return takes_descriptor_ && path_ && open.has_path(*path_);
}

void SyscallMatcher::add_to(Interest& interest) const {
  // The kernel sorts out what it can. What is easily mistaken for the point still comes, for a miss to show: the other
  // standard output, and an open that writes for one that creates.
  if (selector_.family && selector_.fd) {
    interest.descriptors.emplace(*selector_.family, *selector_.fd);
    if (selector_.fd == STDOUT_FILENO || selector_.fd == STDERR_FILENO)
      interest.descriptors.insert({{*selector_.family, STDOUT_FILENO}, {*selector_.family, STDERR_FILENO}});
  } else if (selector_.family == Family::kOpen && selector_.mode.value_or(OpenMode::kRead) != OpenMode::kRead) {
    interest.changing_opens = true;
  } else if (selector_.family) {
    interest.families.insert(*selector_.family);
  }
  if (number_ >= 0) interest.numbers.insert(number_);
  if (!takes_descriptor_) return;
  // The address is also how a connection to the keeper is told from the program's own.
  interest.families.insert(Family::kConnect);
  if (path_) interest.families.insert(Family::kOpen);
  if (path_ || port_) interest.families.insert({Family::kBind, Family::kAccept});
}

}  // namespace miscue
