#include "runner/points/syscall/observer.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/linux/memory.h"
#include "runner/linux/proc.h"
#include "runner/linux/streams.h"

namespace miscue {

Interest Observer::interest() const {
  Interest interest = points_.interest();
  for (size_t family = 0; family < family_names().size(); ++family)
    interest.families.insert(static_cast<Family>(family));
  return interest;
}

int64_t Observer::now() const { return std::chrono::duration_cast<Duration>(Clock::now() - start_).count(); }

Trace::Word Observer::word(const std::string& text) {
  const auto [known, is_new] = words_.try_emplace(text, trace_.words.size());
  if (is_new) trace_.words.push_back(text);
  return known->second;
}

Trace::Op* Observer::add(pid_t thread, const OperationRecord& seen) {
  const int64_t time = now();
  if (trace_.ops.size() == kMostOps || time > INT32_MAX) {
    ++trace_.dropped;
    return nullptr;
  }
  return &trace_.ops.emplace_back(Trace::Op{
      .pid = seen.pid,
      .thread = thread,
      .process = word(seen.process),
      .thread_name = word(seen.thread),
      .path = seen.paths.empty() ? 0 : word(seen.paths.front()),
      .second_path = seen.paths.size() < 2 ? 0 : word(seen.paths.back()),
      .data = seen.paths.empty() ? word(seen.data) : 0,
      .fd = seen.fd,
      .port = seen.port,
      .began_us = static_cast<uint32_t>(time),
      .mode = seen.mode == "create"  ? OpenMode::kCreate
              : seen.mode == "write" ? OpenMode::kWrite
                                     : OpenMode::kRead,
  });
}

void Observer::on_visit(pid_t thread, const OperationRecord& visit) {
  if (Trace::Op* op = add(thread, visit)) op->ended_us = op->began_us;
}

void Observer::on_call(std::span<const Operation> meanings, const std::shared_ptr<Call>& call) {
  std::vector<size_t> noted;
  for (const Operation& operation : meanings) {
    if (operation.family() == Family::kOther || !operation.is_the_programs(workspace_.state().path())) continue;
    Trace::Op* op = add(operation.caller().thread, operation.to_record());
    if (op == nullptr) continue;
    op->family = operation.family();
    if (op->family == Family::kRead) op->channel = stream_behind(op->thread, op->fd);
    if (op->family == Family::kWrite) {
      op->channel = far_end_of(op->thread, op->fd);
      const std::string start =
          op->channel != 0 || op->port > 0 ? bytes_written(operation.spec(), operation.raw(), 4 * kKiB) : "";
      const auto inside = std::ranges::find_if(start, continues_character);
      if (inside != start.end()) op->mid_character = inside - start.begin();
    }
    noted.push_back(trace_.ops.size() - 1);
  }
  const RawCall raw = meanings.front().raw();
  points_.on_call(meanings, call);
  if (noted.empty()) return;
  call->on_done = [this, noted, raw, theirs = std::move(call->on_done)](int64_t result) {
    for (const size_t index : noted) end(index, raw, result);
    if (theirs) theirs(result);
  };
}

void Observer::end(size_t index, const RawCall& call, int64_t result) {
  Trace::Op& op = trace_.ops[index];
  op.ended_us = static_cast<uint32_t>(now());
  op.value = static_cast<int32_t>(std::min<int64_t>(result, INT32_MAX));
  op.takes_any = call.number == SYS_wait4 && static_cast<int32_t>(call.args[0]) <= 0;
  if (result != 0) return;
  const auto first = static_cast<int32_t>(call.args[0]);
  if (call.number == SYS_pidfd_send_signal) {
    op.value = std::max(proc::id_in(proc::read(call.thread, cat("fdinfo/", first)), "Pid"), 0);
  } else if (op.family == Family::kKill) {
    op.value = std::abs(first);
  } else if (call.number == SYS_waitid && (call.args[3] & WNOWAIT) == 0) {
    op.value = read_value<siginfo_t>(call.thread, call.args[2]).value_or(siginfo_t{}).si_pid;
    op.takes_any = first == P_ALL || first == P_PGID;
  }
}

}  // namespace miscue
