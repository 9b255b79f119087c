#include "runner/commands/hunt/calls/accesses.h"

#include <algorithm>

#include "fixture/base/units.h"

namespace miscue {
namespace {

enum class Thing : uint8_t { kFile, kFolder, kEntries, kPort, kStream, kProcess, kOpenFiles, kWorkingFolder, kUmask };

using Role = Access::Role;

Access access_to(Thing kind, uint64_t which, Role role) { return {mix(which, static_cast<uint64_t>(kind)), role}; }

Access access_to(Thing kind, std::string_view path, Role role) {
  return access_to(kind, std::hash<std::string_view>()(path), role);
}

}  // namespace

Accesses::Accesses(const IndexedTrace& run) : run_(run) {
  // A server reads without number, and a pipeline has only a few.
  constexpr size_t kMostInputs = 16;
  for (const Op& op : run.ops()) {
    if (op.path != 0 && (op.family == Family::kLock || op.mode != OpenMode::kRead))
      claimed_.insert(mix(op.actor.pid, op.path));
    if (op.family == Family::kRead && op.channel != 0 && inputs_[op.actor.pid].size() < kMostInputs)
      inputs_[op.actor.pid].insert(op.channel);
  }
}

void Accesses::add_path(const Op& op, Trace::Word word, bool changes, std::vector<Access>& accesses) const {
  using enum Family;
  // A test makes and removes its own folder, which is seldom further up than this.
  constexpr int kFoldersAbove = 3;
  std::string_view path = run_.word(word);
  if (path.starts_with("/proc/")) {
    const std::string_view rest = path.substr(path.find('/', 1) + 1);
    if (const auto pid = parse_integer(rest.substr(0, rest.find('/'))))
      accesses.push_back(access_to(Thing::kProcess, *pid, Role::kUses));
    return;
  }
  accesses.push_back(access_to(Thing::kFile, path, changes ? Role::kChanges : Role::kUses));
  if (is_among(op.family, {kMkdir, kRmdir, kRename})) accesses.push_back(access_to(Thing::kFolder, path, Role::kAdds));
  if (is_among(op.family, {kList, kRmdir})) accesses.push_back(access_to(Thing::kEntries, path, Role::kUses));
  // Behind a descriptor, the folders no longer matter.
  if (op.fd != OperationRecord::kNone && !is_among(op.family, {kBind, kConnect})) return;
  const bool changes_entry =
      op.mode == OpenMode::kCreate || is_among(op.family, {kRename, kLink, kUnlink, kMkdir, kRmdir, kBind});
  for (int up = 0; up < kFoldersAbove && path.rfind('/') != std::string::npos; ++up) {
    path = path.substr(0, path.rfind('/'));
    if (up == 0 && changes_entry) accesses.push_back(access_to(Thing::kEntries, path, Role::kAdds));
    accesses.push_back(access_to(Thing::kFolder, path, Role::kUses));
  }
}

std::vector<Access> Accesses::of(OpIndex index) const {
  using enum Family;
  const Op& op = run_.ops()[index];
  std::vector<Access> accesses;
  if (run_.place(index) == 0) return accesses;
  // The file, its folders and their entries.
  constexpr size_t kUsualMost = 8;
  accesses.reserve(kUsualMost);
  if (op.port > 0 && is_among(op.family, {kBind, kListen, kClose, kConnect})) {
    accesses.push_back(access_to(Thing::kPort, op.port, op.family == kConnect ? Role::kUses : Role::kChanges));
  }
  if (op.family == kWrite && op.channel != 0) accesses.push_back(access_to(Thing::kStream, op.channel, Role::kChanges));
  if (is_among(op.family, {kWait, kKill}) && op.value > 0)
    accesses.push_back(access_to(Thing::kProcess, op.value, Role::kChanges));
  if (is_among(op.family, {kExec, kExit})) accesses.push_back(access_to(Thing::kProcess, op.actor.pid, Role::kChanges));
  if (const auto inputs = inputs_.find(op.actor.pid); op.family == kExit && inputs != inputs_.end()) {
    for (const uint32_t channel : inputs->second) accesses.push_back(access_to(Thing::kStream, channel, Role::kUses));
  }
  // All the threads of a process share these, and its children start with them.
  if (op.family == kChdir || op.is_relative || op.family == kSpawn)
    accesses.push_back(
        access_to(Thing::kWorkingFolder, op.actor.pid, op.family == kChdir ? Role::kChanges : Role::kUses));
  if (is_among(op.family, {kUmask, kMkdir, kSpawn}) || op.mode == OpenMode::kCreate)
    accesses.push_back(access_to(Thing::kUmask, op.actor.pid, op.family == kUmask ? Role::kChanges : Role::kUses));
  if (op.family == kSpawn) accesses.push_back(access_to(Thing::kOpenFiles, op.actor.pid, Role::kUses));
  if (op.path == 0 || op.channel != 0 || (op.family == kClose && !is_claimed(op))) return accesses;

  if (op.family == kClose) accesses.push_back(access_to(Thing::kOpenFiles, op.actor.pid, Role::kAdds));
  const bool only_looks = op.family == kOpen
                              ? op.mode == OpenMode::kRead
                              : is_among(op.family, {kStat, kRead, kList, kExec, kConnect, kAccept, kSync, kChdir});
  add_path(op, op.path, !only_looks && op.family != kLink, accesses);
  if (op.second_path != 0) add_path(op, op.second_path, true, accesses);
  return accesses;
}

bool Accesses::clash(OpIndex one, OpIndex other) const {
  const std::vector<Access> others = of(other);
  return std::ranges::any_of(of(one), [&others](Access mine) {
    return std::ranges::any_of(others,
                               [mine](Access its) { return mine.thing == its.thing && mine.clashes_with(its.role); });
  });
}

}  // namespace miscue
