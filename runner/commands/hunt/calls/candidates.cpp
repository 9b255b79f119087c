#include "runner/commands/hunt/calls/candidates.h"

#include <algorithm>

#include "runner/commands/hunt/calls/accesses.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

// The numbers in this file are promises. They are judgement and not measurement, and only their order matters:
//
//   75 to 90   the usual bugs: use before creation, removal while in use, a message that is split
//   55 to 74   other conflicts, and the places where a process starts or speaks to another
//   below      what seldom matters, such as a close, a later round of a loop, or an injected error

/// An operation that comes and goes by chance, as one of a loop that polls does, may not be there to hold.
constexpr int kUnsteady = 35;

bool removes(const Op& op) {
  return op.family == Family::kUnlink || op.family == Family::kRmdir || op.family == Family::kRename ||
         op.family == Family::kExit || op.family == Family::kWait || op.family == Family::kKill;
}

bool creates(const Op& op) {
  return op.mode == OpenMode::kCreate || op.family == Family::kMkdir || op.family == Family::kRename ||
         op.family == Family::kLink || op.family == Family::kBind || op.family == Family::kListen;
}

bool is_inheritance(const Op& one, const Op& other) {
  return one.family == Family::kClose && other.family == Family::kSpawn;
}

int promise_of_pair(const Op& first, const Op& second) {
  // Threads of one process are mostly ordered in memory, where that cannot be seen.
  const int apart = first.actor.pid != second.actor.pid ? 10 : 0;
  if (is_inheritance(first, second) || is_inheritance(second, first)) return 80;
  const auto sets_state = [](const Op& op) { return is_among(op.family, {Family::kChdir, Family::kUmask}); };
  if (sets_state(first) || sets_state(second)) return 80;
  // Create then use, check then act, and remove while in use.
  if (creates(first) && first.value >= 0) return apart + (second.family == Family::kClose ? 50 : 80);
  if (removes(first) && (creates(second) || second.family == Family::kStat)) return apart + 78;
  if (removes(second)) return apart + (first.family == Family::kClose ? 50 : 75);
  // Open then write.
  if (first.family == Family::kWrite) return apart + (second.family == Family::kWrite ? 55 : 72);
  return apart + (first.family == Family::kClose || second.family == Family::kClose ? 40 : 60);
}

int promise_of_hold(const Op& op) {
  using enum Family;
  switch (op.family) {
    case kListen:
    case kOther:
      return 76;
    case kWrite:
      return op.channel != 0 && op.fd > 2 ? 74 : 58;
    case kExec:
      return 62;
    case kBind:
    case kConnect:
    case kKill:
    case kLock:
      return 56;
    case kExit:
    case kSleep:
      return 44;
    default:
      return creates(op) || removes(op) ? 52 : op.family == kClose ? 20 : 32;
  }
}

/// The error that this kind of operation can really end with.
std::optional<int> error_for(const Op& op) {
  if (op.value < 0) return std::nullopt;
  if (op.family == Family::kWrite && (op.channel != 0 || op.port > 0)) return EPIPE;
  if (op.family == Family::kWrite && op.path != 0) return ENOSPC;
  if (op.family == Family::kConnect) return ECONNREFUSED;
  if (op.family == Family::kRead && op.port > 0) return ECONNRESET;
  if (op.family == Family::kSpawn) return EAGAIN;
  return op.family == Family::kSync ? std::optional(EIO) : std::nullopt;
}

/// Runtimes pass fixed records through pipes of their own, and those do come whole.
bool is_text(const std::string& data) {
  return data.size() > 1 && std::ranges::none_of(data, [](unsigned char byte) { return byte < '\t'; });
}

void add_pairs(const IndexedTrace& run, const PassingRuns& passing, std::unordered_map<OpIndex, int>& holds,
               std::vector<Candidate>& candidates) {
  for (const auto [first, second] : find_pairs(run)) {
    const int promise = promise_of_pair(run.ops()[first], run.ops()[second]) - (run.ordinal(first) > 0 ? 6 : 0) -
                        (passing.is_steady(run, first) ? 0 : kUnsteady);
    candidates.push_back(
        {Candidate::Kind::kPair, first, second,
         promise - (passing.is_steady(run, second) ? 0 : kUnsteady) - (run.ordinal(second) > 0 ? 6 : 0)});
    const Op& later = run.ops()[second];
    // A thread that sets such a state mostly puts it back, so the other must come in between.
    if (is_among(later.family, {Family::kChdir, Family::kUmask}))
      candidates.push_back({Candidate::Kind::kLatePair, first, second, candidates.back().promise + 1});
    if ((removes(later) || creates(later)) && later.path != 0 &&
        (removes(run.ops()[first]) || creates(run.ops()[first])))
      candidates.push_back({Candidate::Kind::kLatePair, first, second, candidates.back().promise - 12});
    // One long hold turns round every pair that starts here.
    holds[first] = std::max(holds[first], promise + 2);
  }
}

void add_places(const IndexedTrace& run, bool faults, std::unordered_map<OpIndex, int>& holds,
                std::vector<Candidate>& candidates) {
  // Far more than any budget can try, so this only bounds the memory.
  constexpr size_t kMostPlaces = 100'000;
  std::unordered_set<ActorId> actors;

  for (OpIndex index = 0; index < run.ops().size() && holds.size() < kMostPlaces; ++index) {
    const Op& op = run.ops()[index];
    if (run.place(index) == 0) continue;
    const bool starts_actor = actors.insert(op.actor.id()).second && op.actor.id() != Actor{op.actor.pid}.id();
    if (run.ordinal(index) > 1 && !starts_actor) continue;
    const int promise = std::max(promise_of_hold(op), starts_actor ? 64 : 0) - (run.ordinal(index) > 0 ? 12 : 0);
    holds[index] = std::max(holds[index], promise);
    const bool wakes_another = op.family == Family::kSpawn || op.family == Family::kThread ||
                               op.family == Family::kKill || (op.family == Family::kWrite && op.channel != 0);
    if (wakes_another)
      candidates.push_back({Candidate::Kind::kHoldOnReturn, index, 0, run.ordinal(index) > 0 ? 30 : 42});
    if (faults && run.ordinal(index) == 0 && error_for(op))
      candidates.push_back({Candidate::Kind::kFault, index, 0, 25});
  }
}

/// A signal may come before its handler is set. That is some time after the program's start, or after whatever made the
/// sender think that it was ready.
void add_early_signals(const IndexedTrace& run, std::vector<Candidate>& candidates) {
  constexpr size_t kMostPlaces = 4;
  std::unordered_map<pid_t, std::vector<OpIndex>> places;
  for (OpIndex index = 0; index < run.ops().size(); ++index) {
    const Op& op = run.ops()[index];
    if (run.place(index) == 0) continue;
    std::vector<OpIndex>& own = places[op.actor.pid];
    if (op.family == Family::kExec) own.clear();
    if (own.size() < kMostPlaces && (is_among(op.family, {Family::kExec, Family::kWrite}) || creates(op)))
      own.push_back(index);
    if (op.family != Family::kKill || op.value <= 0 || op.value == op.actor.pid || run.ordinal(index) > 1) continue;
    for (const OpIndex earlier : places[op.value])
      candidates.push_back({Candidate::Kind::kHoldOnReturn, earlier, index, 84});
  }
}

void add_cuts_of(const IndexedTrace& run, OpIndex written, OpIndex read, std::vector<Candidate>& candidates) {
  constexpr uint32_t kMostAlike = 16;
  const Op& write = run.ops()[written];
  const std::string& data = run.word(write.data);
  if (!is_text(data)) return;
  const int later = run.ordinal(written) > 0 ? kUnsteady : 0;
  if (write.mid_character != 0 && run.ordinal(written) < kMostAlike)
    candidates.push_back({Candidate::Kind::kCut, written, read, 90 - later / 2, write.mid_character});
  if (run.ordinal(written) < 2)
    candidates.push_back(
        {Candidate::Kind::kCut, written, read, (contains(data, "{") ? 78 : 45) - later, write.value / 2});
}

/// It is the write that is cut. Event loops take a short read to mean that the stream is empty, so that would lose
/// bytes.
void add_cuts(const IndexedTrace& run, std::vector<Candidate>& candidates) {
  // For each stream, the writes since it was last read. Both ends of a TCP connection are known by its server's port.
  std::unordered_map<int64_t, std::vector<OpIndex>> unread;
  // The first read of each stream since its writer last took anything in.
  std::map<std::pair<pid_t, int64_t>, OpIndex> first_reads;
  // A server that let the kernel pick knows its port only as 0, so all such connections count as one.
  std::set<int> fixed_ports;
  std::vector<OpIndex> transfers;
  for (OpIndex index = 0; index < run.ops().size(); ++index) {
    const Op& op = run.ops()[index];
    const bool is_transfer = op.family == Family::kRead || op.family == Family::kWrite;
    if (is_transfer && op.value > 0 && (op.channel != 0 || op.port >= 0)) transfers.push_back(index);
    if (op.family == Family::kBind && op.port > 0) fixed_ports.insert(op.port);
  }
  std::ranges::stable_sort(transfers, {}, [&run](OpIndex index) {
    return run.ops()[index].family == Family::kWrite ? run.ops()[index].began_us : run.ops()[index].done_us();
  });
  for (const OpIndex index : transfers) {
    const Op& op = run.ops()[index];
    const int64_t stream = op.port < 0 ? int64_t{op.channel} : fixed_ports.contains(op.port) ? -op.port : 0;
    if (op.family == Family::kWrite) {
      unread[stream].push_back(index);
      continue;
    }
    std::erase_if(first_reads, [&op](const auto& entry) { return entry.first.first == op.actor.pid; });
    for (const OpIndex written : std::exchange(unread[stream], {})) {
      const Op& write = run.ops()[written];
      // How many reads come before a write is chance. So the first is held instead, and takes all that there is.
      const OpIndex read = first_reads.try_emplace({write.actor.pid, stream}, index).first->second;
      if (run.place(written) != 0 && write.actor.id() != op.actor.id()) add_cuts_of(run, written, read, candidates);
    }
  }
}

/// A trial runs a little slower than the run that was observed, or much slower on a busy machine.
Duration time_for(int64_t observed_us) { return Duration(std::max<int64_t>(observed_us, 0)) * 3 / 2 + 120ms; }

Perturbation long_hold(const IndexedTrace& run, OpIndex op) {
  // Longer than this, a hold mostly finds time-outs.
  constexpr Duration kLongest = 1500ms;
  return {.held = party_of(run, op),
          .patience = std::min(time_for(run.record().duration_us - run.ops()[op].began_us), kLongest)};
}

Perturbation order_pair(const IndexedTrace& run, OpIndex first, OpIndex second, Perturbation::Form form) {
  return {.held = party_of(run, first),
          .form = form,
          .until = party_of(run, second, first),
          .patience = time_for(int64_t{run.ops()[second].done_us()} - run.ops()[first].began_us)};
}

Plan swap_pair(const IndexedTrace& run, OpIndex first, OpIndex second) {
  const Op& one = run.ops()[first];
  const Op& other = run.ops()[second];
  Plan plan = {
      order_pair(run, first, second,
                 other.family == Family::kExit ? Perturbation::Form::kAfter : Perturbation::Form::kRightAfter)};
  // A child has copies of its parent's descriptors until its exec, so that is where the window ends.
  const Op& spawn = one.family == Family::kSpawn ? one : other;
  const auto exec = std::ranges::find_if(
      run.ops(), [&](const Op& op) { return op.family == Family::kExec && op.actor.pid == spawn.value; });
  if ((is_inheritance(one, other) || is_inheritance(other, one)) && exec != run.ops().end()) {
    if (is_inheritance(other, one)) std::swap(plan.front().held, *plan.front().until);
    plan.push_back(long_hold(run, exec - run.ops().begin()));
  }
  return plan;
}

Perturbation cut_stream(const IndexedTrace& run, OpIndex write, OpIndex read, int32_t bytes) {
  Perturbation perturbation = order_pair(run, write, read, Perturbation::Form::kOnReturn);
  perturbation.fault = {.most_bytes = bytes};
  // The descriptor's number has mostly been that of some files before.
  Pattern& reader = perturbation.until->selector;
  reader.stream = true;
  reader.nth = 1 + std::ranges::count_if(run.find(reader), [read](OpIndex other) { return other < read; });
  return perturbation;
}

/// The program, and those of its first arguments that are plain words.
std::string short_name(const std::string& command) {
  // As in "git remote add".
  constexpr size_t kMostWords = 3;
  Strings words;
  for (const std::string_view word : split(command, ' ')) {
    const bool is_plain = std::ranges::all_of(word, [](unsigned char letter) { return std::isalnum(letter) != 0; });
    if (words.empty() || (is_plain && words.size() < kMostWords)) words.emplace_back(word);
    if (word == "-c" || word == "-e") break;
  }
  return join(words, " ");
}

}  // namespace

Party party_of(const IndexedTrace& run, OpIndex op, std::optional<OpIndex> held) {
  Party party{run.describe(op, held)};
  party.who = party.selector.thread.empty() ? short_name(join(party.selector.process, "")) : party.selector.thread;
  if (party.who.empty()) party.who = "a process";
  return party;
}

uint64_t Candidate::identity(const IndexedTrace& run) const {
  const uint64_t own = mix(mix(run.place(op), run.ordinal(op)), static_cast<uint64_t>(kind));
  return mix(mix(own, bytes), other != 0 ? mix(run.place(other), run.ordinal(other)) : 0);
}

Plan Candidate::perturbations(const IndexedTrace& run) const {
  if (kind == Kind::kPair) return swap_pair(run, op, other);
  if (kind == Kind::kLatePair) return {order_pair(run, op, other, Perturbation::Form::kRightBefore)};
  if (kind == Kind::kCut) return {cut_stream(run, op, other, bytes)};
  if (kind == Kind::kFault)
    return {{.held = party_of(run, op), .fault = SyscallSelector::Fault{error_for(run.ops()[op])}}};
  if (kind == Kind::kHoldOnReturn && other != 0) return {order_pair(run, op, other, Perturbation::Form::kOnReturn)};
  Perturbation perturbation = long_hold(run, op);
  if (kind == Kind::kHoldOnReturn) perturbation.form = Perturbation::Form::kOnReturn;
  return {perturbation};
}

std::vector<Candidate> candidates_from(const IndexedTrace& run, const PassingRuns& passing, bool faults) {
  std::vector<Candidate> candidates;
  std::unordered_map<OpIndex, int> holds;
  add_places(run, faults, holds, candidates);
  for (auto& [op, promise] : holds) promise -= passing.is_steady(run, op) ? 0 : kUnsteady;
  add_pairs(run, passing, holds, candidates);
  add_cuts(run, candidates);
  add_early_signals(run, candidates);
  for (const auto& [op, promise] : holds) candidates.push_back({Candidate::Kind::kHold, op, 0, promise});
  // Nothing else is running yet when the command itself starts.
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.op == 0; });
  return candidates;
}

}  // namespace miscue
