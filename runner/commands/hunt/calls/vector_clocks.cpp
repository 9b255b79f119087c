#include "runner/commands/hunt/calls/vector_clocks.h"

#include <algorithm>

namespace miscue {
namespace {

/// Beyond this many threads that nobody waited for, slots are shared, and some pairs look ordered that are not.
constexpr uint32_t kMostSlots = 1024;

}  // namespace

bool VectorClocks::Knowledge::has(Epoch epoch) const {
  if (epoch.slot == own.slot && epoch.tick <= own.tick) return true;
  return epoch.slot < others->size() && epoch.tick <= (*others)[epoch.slot];
}

bool VectorClocks::knows(ActorId actor, Epoch epoch) const { return actors_.at(actor).has(epoch); }

VectorClocks::Knowledge& VectorClocks::of(const Actor& actor) {
  if (!actors_.contains(actor.id())) start(actor, nullptr);
  return actors_[actor.id()];
}

void VectorClocks::start(const Actor& actor, const Knowledge* parent) {
  Knowledge born;
  const auto usable =
      std::ranges::find_if(free_, [parent](Epoch last) { return parent != nullptr && parent->has(last); });
  born.own = {usable != free_.end() ? usable->slot : slots_++ % kMostSlots, 0};
  if (usable != free_.end()) free_.erase(usable);
  if (parent != nullptr) learn(born, *parent);
  actors_[actor.id()] = std::move(born);
  actors_of_[actor.pid].push_back(actor.id());
}

void VectorClocks::learn(Knowledge& learner, const Knowledge& from) {
  if (from.own.tick != 0 && learner.has(from.own)) return;
  Ticks ticks = *learner.others;
  ticks.resize(std::max({ticks.size(), from.others->size(), size_t{from.own.slot} + 1}));
  for (size_t slot = 0; slot < from.others->size(); ++slot) ticks[slot] = std::max(ticks[slot], (*from.others)[slot]);
  ticks[from.own.slot] = std::max(ticks[from.own.slot], from.own.tick);
  learner.others = std::make_shared<Ticks>(std::move(ticks));
}

// A child may run, and bytes may be read, before the call that made them is seen to end.
void VectorClocks::begin(const Op& op) {
  Knowledge& own = of(op.actor);
  own.own.tick = ++tick_;
  if (op.value <= 0) return;
  if (op.family == Family::kSpawn || op.family == Family::kThread)
    start({op.family == Family::kSpawn ? op.value : op.actor.pid, op.value}, &own);
  if (op.family == Family::kSpawn) children_[op.actor.pid].push_back(op.value);
  if (op.family == Family::kWrite && op.channel != 0) {
    // No stream holds so many writes. Its reader is outside the run.
    constexpr size_t kMostUnread = 4096;
    std::deque<Write>& writes = unread_[op.channel];
    if (writes.size() < kMostUnread) {
      writes.push_back({op.value, own});
    } else {
      writes.back().bytes += op.value;
    }
  }
}

VectorClocks::Epoch VectorClocks::end(const Op& op) {
  Knowledge& own = of(op.actor);
  if (op.value > 0 && op.family == Family::kRead && op.channel != 0) read(op, own);
  if (op.value > 0 && op.family == Family::kWait && op.value != op.actor.pid) reap(op, own);
  return own.own;
}

void VectorClocks::read(const Op& op, Knowledge& reader) {
  std::deque<Write>& writes = unread_[op.channel];
  for (int64_t left = op.value; left > 0 && !writes.empty();) {
    learn(reader, writes.front().writer);
    const int64_t taken = std::min(left, writes.front().bytes);
    left -= taken;
    if ((writes.front().bytes -= taken) == 0) writes.pop_front();
  }
  if (writes.empty()) unread_.erase(op.channel);
}

void VectorClocks::reap(const Op& wait, Knowledge& waiter) {
  // `wait(-1)` counts as synchronisation only with the child that was started last. A shell also reaps background jobs
  // there, but does not wait for them.
  std::vector<pid_t>& children = children_[wait.actor.pid];
  const bool is_by_chance = wait.takes_any && !children.empty() && children.back() != wait.value;
  std::erase(children, wait.value);
  children_.erase(wait.value);
  const auto process = actors_of_.extract(wait.value);
  if (!process) return;
  for (const ActorId actor : process.mapped()) {
    const auto gone = actors_.extract(actor);
    if (!gone) continue;
    if (!is_by_chance) learn(waiter, gone.mapped());
    if (free_.size() < kMostSlots) free_.push_back(gone.mapped().own);
  }
}

}  // namespace miscue
