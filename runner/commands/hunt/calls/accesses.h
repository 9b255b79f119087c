#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "runner/commands/hunt/calls/indexed_trace.h"

namespace miscue {

/// One thing that an operation has to do with: a file, a folder's existence or its entries, a port, a stream, a
/// process, or a process's open files, working folder or umask.
struct Access {
  enum class Role : uint8_t {
    kUses,
    kChanges,
    /// It changes the thing for those that use it, but not for others of its own kind, as making an entry of a folder
    /// does.
    kAdds,
  };

  uint64_t thing;
  Role role;

  [[nodiscard]] bool clashes_with(Role other) const { return role == Role::kChanges || role != other; }
};

/// Says what each operation of one run touches.
class Accesses {
 public:
  explicit Accesses(const IndexedTrace& run);

  [[nodiscard]] std::vector<Access> of(OpIndex index) const;

  /// Whether their order can matter.
  [[nodiscard]] bool clash(OpIndex one, OpIndex other) const;

 private:
  void add_path(const Op& op, Trace::Word word, bool changes, std::vector<Access>& accesses) const;
  [[nodiscard]] bool is_claimed(const Op& op) const { return claimed_.contains(mix(op.actor.pid, op.path)); }

  const IndexedTrace& run_;
  /// Each process with each file that it wrote or locked, for which a close is a change.
  std::unordered_set<uint64_t> claimed_;
  /// Some of the streams that each process read, which its exit closes.
  std::unordered_map<pid_t, std::unordered_set<uint32_t>> inputs_;
};

/// Two operations of different actors that touch one thing, at least one to change it, and that nothing has ordered.
struct Pair {
  OpIndex first;
  OpIndex second;
};

/// One pass over the run. Each thing remembers only a few of the operations that touched it, so the time and the memory
/// grow with the length of the run and not with its square. Each pair of places is given at most four times.
std::vector<Pair> find_pairs(const IndexedTrace& run);

}  // namespace miscue
