#include "runner/points/link/source.h"

#include <algorithm>
#include <utility>

#include "fixture/base/json.h"
#include "runner/points/link/compression.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

class UnitArrival final : public Arrival {
 public:
  explicit UnitArrival(const std::shared_ptr<HeldUnit>& held) : held_unit_(held) {}

  // Whether a mishap happens is known only later, and the link says so itself.
  bool start(const Inject& inject) override {
    if (const std::shared_ptr<HeldUnit> held = held_unit_.lock()) {
      held->may_go = true;
      held->fault = inject.fault;
    }
    return !inject.fault;
  }
  bool resume() override {
    if (const std::shared_ptr<HeldUnit> held = held_unit_.lock()) held->may_leave = true;
    return true;
  }
  [[nodiscard]] bool is_asleep() const override {
    const std::shared_ptr<HeldUnit> held = held_unit_.lock();
    return !held || (held->is_waiting && held->is_waiting());
  }

 private:
  /// The ticket owns this, through its callbacks.
  std::weak_ptr<HeldUnit> held_unit_;
};

/// A message's own method is its JSON-RPC one, and only its text has that.
bool asks_for_rpc_method(const Traffic& traffic) {
  return traffic.kind == Traffic::Kind::kMessage && !traffic.filter.methods.empty();
}

bool reads_text(const Traffic& traffic) { return !traffic.filter.text.empty() || asks_for_rpc_method(traffic); }

bool has_mishap(const Point& point, LinkFault::Kind kind) {
  return point.inject && point.inject->fault && point.inject->fault->kind == kind;
}

/// Has each conversation make the changes that this point needs to see its traffic, or to harm it cleanly.
void prepare_for(const Point& point, Conversation& opening) {
  const Traffic& traffic = *point.traffic;
  const bool is_message = traffic.kind == Traffic::Kind::kMessage;
  opening.stays_http1 |= traffic.kind != Traffic::Kind::kConnection;
  opening.shows_messages |= is_message;
  opening.shows_answers |= is_message || (traffic.kind == Traffic::Kind::kResponse && reads_text(traffic));
  opening.changes_messages |=
      is_message && (has_mishap(point, LinkFault::Kind::kDrop) || has_mishap(point, LinkFault::Kind::kDuplicate));
}

}  // namespace

class LinkPoints::Turn final : public Waits {
 public:
  Turn(Poller& poller, Backoff& backoff) : poller_(poller), backoff_(backoff) {}

  void for_socket(int fd, short events, std::function<void()> on_ready) override {
    poller_.on_ready(fd, events, std::move(on_ready));
  }
  bool for_time(Clock::time_point time) override { return poller_.is_due(time); }
  void for_a_moment() override { (void)backoff_.is_due(poller_); }
  void for_nothing() override { poller_.hurry(); }

 private:
  Poller& poller_;
  Backoff& backoff_;
};

LinkPoints::LinkPoints(size_t link, const RunContext& run, MatchCounter& counter, Scheduler& scheduler)
    : run_(run),
      link_(run.scenario.links[link]),
      listeners_(run.workspace.link_doors()[link]),
      counter_(counter),
      scheduler_(scheduler),
      route_{listeners_.destination(run.workspace.lookup(), run.workspace.cwd()), *this},
      backoff_(50us, 2ms) {
  if (!link_.speaks_http) route_.opening.protocol = Conversation::Protocol::kBytes;
  for (PointId id = 0; id < run.scenario.points.size(); ++id) {
    const std::optional<Traffic>& traffic = run.scenario.points[id].traffic;
    if (!traffic || traffic->link != link) continue;
    searches_.push_back({id, *traffic, traffic->filter});
    searches_.back().of_start.text.clear();
    if (asks_for_rpc_method(*traffic)) searches_.back().of_start.methods.clear();
    prepare_for(run.scenario.points[id], route_.opening);
  }
}

void LinkPoints::watch(Poller& poller) {
  Turn turn(poller, backoff_);
  // A connection that ends in its turn may already have said what it waits for, so it is kept until the wait is over.
  ended_.clear();
  for (auto connection = connections_.begin(); connection != connections_.end();) {
    const auto one = connection++;
    if (one->turn(turn)) continue;
    ended_.splice(ended_.end(), connections_, one);
    poller.hurry();
  }
  route_.repeats.remove_if([&turn](const auto& repeat) { return !repeat->turn(turn); });
  for (const int listener : {listeners_.tcp(), listeners_.local()}) {
    poller.on_readable(listener, [this, listener] {
      has_had_client_ = true;
      for (Fd& client : accept_waiting(listener)) connections_.emplace_back(std::move(client), route_);
    });
  }
  if (!std::exchange(has_news_, false)) return;
  backoff_.reset();
  poller.hurry();
}

bool LinkPoints::may_fit(const Search& search, const Unit& unit) const {
  const Traffic& traffic = search.traffic;
  const Lookup& lookup = run_.workspace.lookup();
  return traffic.kind == unit.kind && counter_.is_armed(search.point) &&
         traffic.from.value_or(unit.from) == unit.from && traffic.status.value_or(unit.status) == unit.status &&
         (!traffic.event || traffic.event->expand(lookup) == unit.event) &&
         search.of_start.fits(unit.envelope, "", lookup);
}

Interceptor::Need LinkPoints::need_of(const Unit& unit) {
  Need need = Need::kNothing;
  for (const Search& search : searches_) {
    if (!may_fit(search, unit)) continue;
    const bool duplicates = has_mishap(run_.scenario.points[search.point], LinkFault::Kind::kDuplicate);
    need = std::max(need, duplicates || reads_text(search.traffic) ? Need::kWhole : Need::kStart);
  }
  if (need == Need::kNothing) remember(unit);
  return need;
}

std::shared_ptr<HeldUnit> LinkPoints::offer(const Unit& unit) {
  const auto is_read = [&](const Search& search) { return reads_text(search.traffic) && may_fit(search, unit); };
  if (unit.compressions.empty() || std::ranges::none_of(searches_, is_read)) return match(unit, true);
  Unit plain = unit;
  std::optional<std::string> text = decompress(std::move(plain.envelope.text), unit.compressions, kLargestGathered);
  if (!text) {
    warn("compression",
         cat("a body that is compressed with ", join(unit.compressions, " and "),
             " could not be read, so no point matched its text; a link reads only sound gzip and deflate"));
  } else if (text->size() == kLargestGathered) {
    warn("size", cat("a body of ", kLargestGathered / kMiB, "MiB or more was matched by its start"));
  }
  const bool has_text = text.has_value();
  plain.envelope.text = std::move(text).value_or("");
  return match(plain, has_text);
}

std::shared_ptr<HeldUnit> LinkPoints::match(const Unit& unit, bool has_text) {
  std::vector<PointId> fitting;
  for (const Search& search : searches_) {
    if (!may_fit(search, unit) || (!has_text && reads_text(search.traffic))) continue;
    const std::string method = asks_for_rpc_method(search.traffic) ? unit.envelope.rpc_method() : "";
    if (search.traffic.filter.fits(unit.envelope, method, run_.workspace.lookup())) fitting.push_back(search.point);
  }
  const std::optional<PointId> became = counter_.arrive(fitting, 0);
  if (!became) {
    remember(unit);
    return nullptr;
  }
  auto held = std::make_shared<HeldUnit>();
  const auto arrival = std::make_shared<UnitArrival>(held);
  arrival->point = *became;
  arrival->seen = record_of(unit);
  held->on_done = [this, arrival] {
    has_news_ = true;
    arrival->seen.result = "ok";
    scheduler_.done(*arrival, true);
    scheduler_.leave(*arrival);
  };
  held->on_lost = [this, arrival] {
    has_news_ = true;
    scheduler_.lose(*arrival);
  };
  held->on_fault = [&search = *std::ranges::find(searches_, *became, &Search::point)] { search.had_mishap = true; };
  has_news_ = true;
  scheduler_.arrive(arrival);
  return held;
}

OperationRecord LinkPoints::record_of(const Unit& unit) const {
  constexpr size_t kMostText = 200;
  const Envelope& request = unit.envelope;
  Strings words;
  if (unit.kind == Traffic::Kind::kResponse) words = {std::to_string(unit.status), "to"};
  if (unit.event) words.push_back(quote(*unit.event));
  if (unit.kind != Traffic::Kind::kConnection)
    words.insert(words.end(), {unit.kind == Traffic::Kind::kMessage ? "on" : request.http_method, request.path});
  return {.process = cat(link_.name, unit.from == Side::kClient ? ", from the client" : ", from the server"),
          .call = traffic_names()[static_cast<size_t>(unit.kind)],
          .paths = words.empty() ? Strings() : Strings{shorten(join(words, " "), kMostText)},
          .data = shorten(request.text, kMostText)};
}

void LinkPoints::remember(const Unit& unit) {
  constexpr size_t kMostKept = 5;
  if (searches_.empty()) return;
  std::vector<OperationRecord>& kept = seen_[unit.kind];
  if (kept.size() == kMostKept) return;
  if (OperationRecord seen = record_of(unit); std::ranges::count(kept, seen) == 0) kept.push_back(std::move(seen));
}

void LinkPoints::warn(std::string_view topic, std::string text) {
  warnings_.try_emplace(std::string(topic), cat("link ", link_.name, ": ", text));
}

void LinkPoints::conclude(RunRecord& record) const {
  for (const auto& [topic, text] : warnings_) record.warnings.push_back(text);
  for (const Search& search : searches_) {
    PointRecord& point = record.points[search.point];
    point.injected = point.injected || search.had_mishap;
    if (point.matched) continue;
    if (const auto seen = seen_.find(search.traffic.kind); seen != seen_.end()) {
      point.closest = seen->second;
    } else if (point.fitting == 0) {
      point.detail = cat("no other ", traffic_names()[static_cast<size_t>(search.traffic.kind)], " passed on this link",
                         has_had_client_ ? "" : cat("; nothing connected to $", link_.prefix(), "_URL"));
    }
  }
}

}  // namespace miscue
