#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "fixture/base/units.h"
#include "runner/linux/memory.h"
#include "runner/linux/proc.h"
#include "runner/linux/streams.h"
#include "runner/linux/tracer/transfer.h"
#include "runner/points/syscall/matcher.h"

namespace miscue {
namespace {

void note_stream(const Operation& operation, Trace::Op& op) {
  if (op.family == Family::kRead) op.channel = stream_behind(op.actor.thread, op.fd);
  if (op.family != Family::kWrite) return;
  op.channel = far_end_of(op.actor.thread, op.fd);
  // A pipe takes this much in one piece, and a longer write is cut anyway.
  constexpr size_t kLookedAt = 4 * kKiB;
  const bool is_stream = op.channel != 0 || op.port >= 0;
  const std::string start = is_stream ? bytes_written(operation.spec(), operation.raw(), kLookedAt) : "";
  const auto inside = std::ranges::find_if(start, continues_character);
  if (inside != start.end()) op.mid_character = inside - start.begin();
}

void note_result(const RawCall& call, int64_t result, Trace::Op& op) {
  op.value = static_cast<int32_t>(std::min<int64_t>(result, INT32_MAX));
  op.takes_any = call.number == SYS_wait4 && static_cast<int32_t>(call.args[0]) <= 0;
  if (result != 0) return;
  const auto first = static_cast<int32_t>(call.args[0]);
  if (call.number == SYS_pidfd_send_signal) {
    op.value = std::max(proc::process_behind(call.thread, first), 0);
  } else if (op.family == Family::kKill) {
    op.value = std::abs(first);
  } else if (call.number == SYS_waitid && (call.args[3] & WNOWAIT) == 0) {
    op.value = read_value<siginfo_t>(call.thread, call.args[2]).value_or(siginfo_t{}).si_pid;
    op.takes_any = first == P_ALL || first == P_PGID;
  }
}

}  // namespace

std::function<void(int64_t)> list_call(std::span<const Operation> meanings, const std::string& state_folder,
                                       TraceWriter& trace) {
  std::vector<size_t> listed;
  for (const Operation& operation : meanings) {
    if (operation.family() == Family::kOther || !operation.is_the_programs(state_folder)) continue;
    const std::optional<size_t> index = trace.add(operation.to_record());
    if (!index) continue;
    trace.at(*index).family = operation.family();
    const int8_t folder = operation.spec().path.folder;
    trace.at(*index).is_relative =
        operation.spec().path.text != SyscallSpec::kNone && !operation.given_paths().front().starts_with('/') &&
        (folder == SyscallSpec::kNone || static_cast<int>(operation.raw().args[folder]) == AT_FDCWD);
    note_stream(operation, trace.at(*index));
    listed.push_back(*index);
  }
  if (listed.empty()) return nullptr;
  return [&trace, listed, call = meanings.front().raw()](int64_t result) {
    for (const size_t index : listed) {
      trace.at(index).ended_us = static_cast<uint32_t>(trace.now());
      note_result(call, result, trace.at(index));
    }
  };
}

}  // namespace miscue
