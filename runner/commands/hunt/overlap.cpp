#include "runner/commands/hunt/overlap.h"

#include <algorithm>

#include "runner/commands/trace/noise.h"

namespace miscue {
namespace {

bool changes_shared_file(const RunRecord& run) {
  using enum Family;
  const std::string temporary = run.folder("TMPDIR");
  const std::string own = temporary.substr(0, temporary.rfind('/') + 1);
  const auto is_shared = [&](Trace::Word word) {
    const std::string& path = run.trace.words[word];
    return word != 0 && !path.starts_with(own) && !is_tools_cache(path) && !path.starts_with("/proc/") &&
           (!path.starts_with("/dev/") || path.starts_with("/dev/shm/")) && !contains(path, "/nscd/");
  };
  return run.trace.dropped > 0 || std::ranges::any_of(run.trace.ops, [&](const Trace::Op& op) {
           const bool changes =
               op.mode != OpenMode::kRead || is_among(op.family, {kRename, kLink, kUnlink, kMkdir, kRmdir, kTruncate,
                                                                  kChmod, kLock, kBind, kConnect});
           const bool has_made_nothing = op.family == kMkdir && op.value < 0;
           return changes && !has_made_nothing && (is_shared(op.path) || is_shared(op.second_path));
         });
}

std::set<int> ports_of(const RunRecord& run) {
  std::set<int> ports;
  for (const Trace::Op& op : run.trace.ops) {
    if (op.port > 0) ports.insert(op.port);
  }
  return ports;
}

}  // namespace

bool may_overlap(TrialRunner& trials) {
  // What these commands do is not traced.
  if (!trials.base().setup.empty() || trials.base().expect.command) return false;
  trials.activity = "seeing whether runs can overlap";
  const auto is_private = [](const RunRecord& run) { return !run.timed_out && !changes_shared_file(run); };
  const RunRecord& first = *trials.traced_run(0).record;
  if (!is_private(first)) return false;
  const std::set<int> ports = ports_of(first);
  if (ports.empty()) return true;
  const RunRecord& second = *trials.traced_run(1).record;
  return is_private(second) && std::ranges::none_of(ports_of(second), [&](int port) { return ports.contains(port); });
}

}  // namespace miscue
