#include "runner/model/order.h"

#include <algorithm>

namespace miscue {

Order::Order(std::span<const Chain> chains, const std::vector<bool>& optional) {
  for (const bool is_optional : optional) points_.push_back({.optional = is_optional});
  for (const Chain& chain : chains) {
    const size_t number = lists_.size();
    lists_.push_back({chain, std::vector(chain.size(), Fate::kPending)});
    for (const std::optional<Moment>& entry : chain) {
      if (!entry) continue;
      std::vector<Threshold>& thresholds = points_[entry->point].thresholds;
      if (!thresholds.empty() && thresholds.back().chain == number) continue;
      thresholds.push_back(
          {number, entries_before_start(chain, entry->point), entries_before_return(chain, entry->point)});
    }
  }
}

Moves Order::begin() {
  begun_ = true;
  return advance();
}

Moves Order::arrive(PointId point) { return reach(point, Progress::kArrived); }
Moves Order::block(PointId point) { return reach(point, Progress::kBlocked); }
Moves Order::finish(PointId point) { return reach(point, Progress::kDone); }
Moves Order::leave(PointId point) { return reach(point, Progress::kLeaving); }
Moves Order::returned(PointId point) { return reach(point, Progress::kReturned); }

Moves Order::reach(PointId point, Progress progress) {
  const Progress now = points_[point].progress = std::max(points_[point].progress, progress);
  waiting_.erase(point);
  if (!points_[point].dead && (now == Progress::kArrived || now == Progress::kLeaving)) waiting_.insert(point);
  return advance();
}

Moves Order::rearm(PointId point) {
  points_[point].progress = Progress::kAbsent;
  waiting_.erase(point);
  bool starts_afresh = true;
  for (const Threshold& thresholds : points_[point].thresholds)
    starts_afresh = take_back(thresholds.chain, point) && starts_afresh;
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
  for (const Threshold& thresholds : points_[point].thresholds) {
    List& list = lists_[thresholds.chain];
    bool any = false;
    for (size_t i = list.cursor; i < list.entries.size(); ++i) {
      const std::optional<Moment>& entry = list.entries[i];
      if (!entry || entry->point != point || list.fates[i] != Fate::kPending || !is_lost(*entry, thresholds)) continue;
      settle({thresholds.chain, i}, Fate::kLost);
      any = true;
    }
    list.lifted = list.lifted || any;
  }
}

Moves Order::die(PointId point) {
  // "x.reached" means that a thread stands there, so one that came early must live to see its turn.
  lose_entries(point, [&](Moment moment, const Threshold& thresholds) {
    return !has_happened(moment) || (moment.stage == Stage::kReached && !lists_[thresholds.chain].lifted);
  });
  points_[point].dead = true;
  waiting_.erase(point);
  return advance();
}

Moves Order::let_go(PointId point) {
  lose_entries(point, [&](Moment moment, const Threshold& thresholds) {
    const List& list = lists_[thresholds.chain];
    if (list.lifted) return false;
    if (moment.stage == Stage::kReturned) return list.cursor < thresholds.to_return;
    return list.cursor < thresholds.to_start;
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
  for (const Threshold& thresholds : points_[point].thresholds) {
    List& list = lists_[thresholds.chain];
    for (size_t i = list.cursor; i < list.entries.size(); ++i) {
      if (list.entries[i] && list.entries[i]->point == point) settle({thresholds.chain, i}, Fate::kSkipped);
    }
  }
}

Moves Order::advance() {
  Moves moves;
  for (size_t chain = 0; chain < lists_.size(); ++chain) move_cursor(chain, moves);
  std::erase_if(waiting_, [&](PointId id) {
    PointState& point = points_[id];
    if (std::ranges::any_of(point.thresholds,
                            [&](const Threshold& thresholds) { return is_held_by(point, thresholds); }))
      return false;
    const bool starts = point.progress == Progress::kArrived;
    point.progress = starts ? Progress::kStarted : Progress::kLetReturn;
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
  const Progress progress = points_[moment.point].progress;
  switch (moment.stage) {
    case Stage::kReached:
      return progress >= Progress::kArrived;
    case Stage::kBlocked:
      return progress >= Progress::kBlocked;
    case Stage::kDone:
      return progress >= Progress::kDone;
    case Stage::kReturned:
      break;
  }
  return progress == Progress::kReturned;
}

bool Order::may_be_skipped(const std::optional<Moment>& entry) const {
  return entry && points_[entry->point].optional && points_[entry->point].progress == Progress::kAbsent;
}

bool Order::is_held_by(const PointState& point, const Threshold& thresholds) const {
  const List& list = lists_[thresholds.chain];
  if (list.lifted || point.free || point.dead) return false;
  return (point.progress == Progress::kArrived && list.cursor < thresholds.to_start) ||
         (point.progress == Progress::kLeaving && list.cursor < thresholds.to_return);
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
    return std::ranges::any_of(point.thresholds, [&](const Threshold& thresholds) {
      return thresholds.chain == chain && is_held_by(point, thresholds);
    });
  });
}

bool Order::would_skip(size_t chain) const {
  const List& list = lists_[chain];
  return list.cursor < list.entries.size() && may_be_skipped(list.entries[list.cursor]);
}

bool Order::awaits_block(PointId point) const {
  return points_[point].progress == Progress::kStarted &&
         std::ranges::any_of(points_[point].thresholds, [&](const Threshold& thresholds) {
           const List& list = lists_[thresholds.chain];
           return list.cursor < list.entries.size() && list.entries[list.cursor] == Moment{point, Stage::kBlocked};
         });
}

}  // namespace miscue
