#include "runner/order/order.h"

#include <algorithm>

namespace miscue {

Order::Order(std::span<const Chain> chains, const std::vector<bool>& optional) {
  for (const bool is_optional : optional) points_.push_back({.optional = is_optional});
  for (const Chain& chain : chains) {
    const size_t number = lists_.size();
    lists_.push_back({chain, std::vector(chain.size(), Fate::kPending)});
    for (const std::optional<Moment>& entry : chain) {
      if (!entry) continue;
      std::vector<Gates>& gates = points_[entry->point].gates;
      if (!gates.empty() && gates.back().chain == number) continue;
      gates.push_back({number, start_gate(chain, entry->point), return_gate(chain, entry->point)});
    }
  }
}

Moves Order::begin() {
  begun_ = true;
  return advance();
}

Moves Order::arrive(PointId point) { return reach(point, Stage::kArrived); }
Moves Order::block(PointId point) { return reach(point, Stage::kBlocked); }
Moves Order::finish(PointId point) { return reach(point, Stage::kDone); }
Moves Order::leave(PointId point) { return reach(point, Stage::kLeaving); }
Moves Order::returned(PointId point) { return reach(point, Stage::kReturned); }

Moves Order::reach(PointId point, Stage stage) {
  const Stage now = points_[point].stage = std::max(points_[point].stage, stage);
  waiting_.erase(point);
  if (!points_[point].dead && (now == Stage::kArrived || now == Stage::kLeaving)) waiting_.insert(point);
  return advance();
}

Moves Order::rearm(PointId point) {
  points_[point].stage = Stage::kAbsent;
  waiting_.erase(point);
  bool starts_afresh = true;
  for (const Gates& gates : points_[point].gates) starts_afresh = take_back(gates.chain, point) && starts_afresh;
  if (!starts_afresh && points_[point].optional) skip(point);
  return advance();
}

bool Order::take_back(size_t chain, PointId point) {
  List& list = lists_[chain];
  const auto is_own = [point](const std::optional<Moment>& entry) { return entry && entry->point == point; };
  const auto first = std::ranges::find_if(list.entries, is_own);
  const auto from = static_cast<size_t>(first - list.entries.begin());
  if (from >= list.cursor || list.fates[from] != Fate::kInTurn) return true;
  // Nothing has been let go on the strength of them only if the cursor has not come to any other entry since.
  const bool is_unused = list.cursor < list.entries.size() &&
                         std::all_of(first, list.entries.begin() + static_cast<ptrdiff_t>(list.cursor) + 1, is_own);
  const Fate fate = is_unused ? Fate::kPending : points_[point].optional ? Fate::kSkipped : Fate::kLost;
  for (size_t i = from; i < list.cursor; ++i) {
    if (is_own(list.entries[i])) settle({chain, i}, fate);
  }
  list.lifted = list.lifted || fate == Fate::kLost;
  if (is_unused) list.cursor = from;
  return is_unused;
}

void Order::settle(EntryId entry, Fate fate) {
  lists_[entry.chain].fates[entry.index] = fate;
  settled_.push_back(entry);
}

template <typename Predicate>
void Order::lose_entries(PointId point, Predicate is_lost) {
  for (const Gates& gates : points_[point].gates) {
    List& list = lists_[gates.chain];
    bool any = false;
    for (size_t i = list.cursor; i < list.entries.size(); ++i) {
      const std::optional<Moment>& entry = list.entries[i];
      if (!entry || entry->point != point || list.fates[i] != Fate::kPending || !is_lost(*entry, gates)) continue;
      settle({gates.chain, i}, Fate::kLost);
      any = true;
    }
    list.lifted = list.lifted || any;
  }
}

Moves Order::die(PointId point) {
  // "x.reached" means that a thread stands there, so one that came early must live to see its turn.
  lose_entries(point, [&](Moment moment, const Gates& gates) {
    return !has_happened(moment) || (moment.phase == Phase::kReached && !lists_[gates.chain].lifted);
  });
  points_[point].dead = true;
  waiting_.erase(point);
  return advance();
}

Moves Order::let_go(PointId point) {
  lose_entries(point, [&](Moment moment, const Gates& gates) {
    const List& list = lists_[gates.chain];
    if (list.lifted) return false;
    if (moment.phase == Phase::kReturned) return list.cursor < gates.to_return;
    return list.cursor < gates.to_start;
  });
  points_[point].free = true;
  return advance();
}

Moves Order::finish_action(size_t chain, bool carried_out) {
  List& list = lists_[chain];
  list.acting = false;
  list.lifted = list.lifted || !carried_out;
  settle({chain, list.cursor}, !carried_out ? Fate::kLost : list.lifted ? Fate::kLate : Fate::kInTurn);
  return advance();
}

Moves Order::give_up(size_t chain) {
  List& list = lists_[chain];
  if (list.cursor == list.entries.size()) return {};
  if (would_skip(chain)) {
    skip(list.entries[list.cursor]->point);
  } else {
    list.lifted = true;
  }
  return advance();
}

Moves Order::close() {
  for (PointId point = 0; point < points_.size(); ++point) {
    if (may_be_skipped(Moment{point})) skip(point);
  }
  return advance();
}

void Order::skip(PointId point) {
  points_[point].free = true;
  for (const Gates& gates : points_[point].gates) {
    List& list = lists_[gates.chain];
    for (size_t i = list.cursor; i < list.entries.size(); ++i) {
      if (list.entries[i] && list.entries[i]->point == point) settle({gates.chain, i}, Fate::kSkipped);
    }
  }
}

Moves Order::advance() {
  Moves moves;
  for (size_t chain = 0; chain < lists_.size(); ++chain) move_cursor(chain, moves);
  std::erase_if(waiting_, [&](PointId id) {
    PointState& point = points_[id];
    if (std::ranges::any_of(point.gates, [&](const Gates& gates) { return is_held_by(point, gates); })) return false;
    const bool starts = point.stage == Stage::kArrived;
    point.stage = starts ? Stage::kStarted : Stage::kLetReturn;
    moves.push_back({starts ? Move::Kind::kStart : Move::Kind::kReturn, id});
    return true;
  });
  return moves;
}

void Order::move_cursor(size_t chain, Moves& moves) {
  List& list = lists_[chain];
  for (; list.cursor < list.entries.size(); ++list.cursor) {
    const std::optional<Moment>& entry = list.entries[list.cursor];
    if (list.fates[list.cursor] != Fate::kPending) continue;
    if (!entry) {
      if (!list.acting && (begun_ || list.cursor > 0)) {
        list.acting = true;
        moves.push_back({Move::Kind::kAct, chain});
      }
      return;
    }
    if (has_happened(*entry)) {
      settle({chain, list.cursor}, list.lifted ? Fate::kLate : Fate::kInTurn);
    } else if (list.lifted && may_be_skipped(entry)) {
      settle({chain, list.cursor}, Fate::kSkipped);
    } else {
      return;
    }
  }
}

bool Order::has_happened(Moment moment) const {
  const Stage stage = points_[moment.point].stage;
  switch (moment.phase) {
    case Phase::kReached:
      return stage >= Stage::kArrived;
    case Phase::kBlocked:
      return stage >= Stage::kBlocked;
    case Phase::kDone:
      return stage >= Stage::kDone;
    case Phase::kReturned:
      break;
  }
  return stage == Stage::kReturned;
}

bool Order::may_be_skipped(const std::optional<Moment>& entry) const {
  return entry && points_[entry->point].optional && points_[entry->point].stage == Stage::kAbsent;
}

bool Order::is_held_by(const PointState& point, const Gates& gates) const {
  const List& list = lists_[gates.chain];
  if (list.lifted || point.free || point.dead) return false;
  return (point.stage == Stage::kArrived && list.cursor < gates.to_start) ||
         (point.stage == Stage::kLeaving && list.cursor < gates.to_return);
}

bool Order::holds(size_t chain) const {
  const List& list = lists_[chain];
  if (list.lifted) return false;
  // The program may be waiting for what the runner does after an optional entry, just as a held thread would.
  size_t next = list.cursor;
  while (next < list.entries.size() && (may_be_skipped(list.entries[next]) || list.fates[next] == Fate::kSkipped))
    ++next;
  if (begun_ && next > list.cursor && next < list.entries.size() && !list.entries[next]) return true;
  return std::ranges::any_of(waiting_, [&](PointId id) {
    const PointState& point = points_[id];
    return std::ranges::any_of(point.gates,
                               [&](const Gates& gates) { return gates.chain == chain && is_held_by(point, gates); });
  });
}

bool Order::would_skip(size_t chain) const {
  const List& list = lists_[chain];
  return list.cursor < list.entries.size() && may_be_skipped(list.entries[list.cursor]);
}

bool Order::awaits_block(PointId point) const {
  return points_[point].stage == Stage::kStarted && std::ranges::any_of(points_[point].gates, [&](const Gates& gates) {
           const List& list = lists_[gates.chain];
           return list.cursor < list.entries.size() && list.entries[list.cursor] == Moment{point, Phase::kBlocked};
         });
}

}  // namespace miscue
