#include "runner/points/source.h"

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "runner/log/log.h"
#include "runner/points/link/connection.h"
#include "runner/points/link/head.h"
#include "runner/points/link/listeners.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

class UnitArrival final : public Arrival {
 public:
  explicit UnitArrival(const std::shared_ptr<HeldUnit>& held) : held_unit_(held) {}

  // Whether a fault happens is known only later, and the link says so itself.
  bool start(const Inject& inject) override {
    const LinkFault* fault = inject.fault_of<LinkSelector>();
    if (const std::shared_ptr<HeldUnit> held = held_unit_.lock()) {
      held->may_go = true;
      if (fault != nullptr) held->fault = *fault;
    }
    return fault == nullptr;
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
  /// The held unit owns this, through its callbacks.
  std::weak_ptr<HeldUnit> held_unit_;
};

/// A message's own method is its JSON-RPC one, and only its text has that.
bool asks_for_rpc_method(const LinkSelector& traffic) {
  return traffic.kind == Traffic::kMessage && !traffic.filter.methods.empty();
}

bool reads_text(const LinkSelector& traffic) { return traffic.filter.text || asks_for_rpc_method(traffic); }

bool has_fault(const Point& point, LinkFault::Kind kind) {
  return point.fault_of<LinkSelector>() != nullptr && point.fault_of<LinkSelector>()->kind == kind;
}

/// Has each conversation make the changes that this point needs to see its traffic, or to harm it cleanly.
void prepare_for(const Point& point, Conversation& opening) {
  const LinkSelector& traffic = *point.as<LinkSelector>();
  const bool is_message = traffic.kind == Traffic::kMessage;
  opening.stays_http1 |= traffic.kind != Traffic::kConnection;
  opening.shows_messages |= is_message;
  opening.shows_answers |= is_message || (traffic.kind == Traffic::kResponse && reads_text(traffic));
  opening.changes_messages |=
      is_message && (has_fault(point, LinkFault::Kind::kDrop) || has_fault(point, LinkFault::Kind::kDuplicate));
}

/// Runs one link, and finds the scenario's points among what passes on it.
class LinkSource final : public PointSource, public Interceptor {
 public:
  LinkSource(const Link& link, const Selection<LinkSelector>& points, const SourceContext& run)
      : run_(run), link_(link), listeners_(link, run.folder) {
    for (const auto& point : points) {
      if (point.selector.link != link.name) continue;
      searches_.push_back({point.id, point.selector, point.selector.filter});
      searches_.back().of_start.text.reset();
      if (asks_for_rpc_method(point.selector)) searches_.back().of_start.methods.clear();
    }
  }

  void extend(Environment& environment) override {
    for (const auto& [name, value] : listeners_.variables(run_.lookup)) environment[name] = value;
  }
  void arm() override {
    route_.emplace(Route{listeners_.destination(run_.lookup, run_.cwd), *this});
    if (!link_.speaks_http) route_->opening.protocol = Conversation::Protocol::kBytes;
    for (const Search& search : searches_) prepare_for(run_.points[search.point], route_->opening);
  }

  void watch(Poller& poller) override {
    Waits turn{poller, backoff_};
    // A connection that ends in its turn may already have said what it waits for, so it is kept until the wait is over.
    ended_.clear();
    for (auto connection = connections_.begin(); connection != connections_.end();) {
      const auto one = connection++;
      if (one->turn(turn)) continue;
      ended_.splice(ended_.end(), connections_, one);
      poller.hurry();
    }
    route_->repeats.remove_if([&turn](const auto& repeat) { return !repeat->turn(turn); });
    for (const int listener : {listeners_.tcp(), listeners_.local()}) {
      poller.on_readable(listener, [this, listener] {
        has_had_client_ = true;
        for (Fd& client : accept_waiting(listener)) connections_.emplace_back(std::move(client), *route_);
      });
    }
    if (!std::exchange(has_news_, false)) return;
    backoff_.reset();
    poller.hurry();
  }

  void conclude(RunRecord& record) const override {
    for (const auto& [topic, text] : warnings_) record.warnings.push_back(text);
    for (const Search& search : searches_) {
      PointRecord& point = record.points[search.point];
      point.injected = point.injected || search.had_fault;
      if (point.matched) continue;
      if (const auto seen = seen_.find(search.traffic.kind); seen != seen_.end()) {
        point.closest = seen->second;
      } else if (point.fitting == 0) {
        point.detail = cat("no other ", traffic_name(search.traffic.kind), " passed on this link",
                           has_had_client_ ? "" : cat("; nothing connected to $", link_.prefix(), "_URL"));
      }
    }
  }

  [[nodiscard]] Interceptor::Need need_of(const Unit& unit) override {
    Need need = Need::kNothing;
    for (const Search& search : searches_) {
      if (const char* key = mismatch_at_start(search, unit)) {
        explain(search, unit, key);
        continue;
      }
      const bool duplicates = has_fault(run_.points[search.point], LinkFault::Kind::kDuplicate);
      need = std::max(need, duplicates || reads_text(search.traffic) ? Need::kWhole : Need::kStart);
    }
    if (need == Need::kNothing) remember(unit);
    return need;
  }

  std::shared_ptr<HeldUnit> offer(const Unit& unit) override {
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

  void warn(std::string_view topic, std::string text) override {
    warnings_.try_emplace(std::string(topic), cat("link ", link_.name, ": ", text));
  }

 private:
  struct Search {
    PointId point;
    const LinkSelector& traffic;
    /// Its filter, without what that asks of the text.
    MessageFilter of_start;
    bool had_fault = false;
  };

  /// The first key that the unit does not fit, of those that its start can tell. Null if it may fit.
  [[nodiscard]] const char* mismatch_at_start(const Search& search, const Unit& unit) const {
    const LinkSelector& traffic = search.traffic;
    if (traffic.kind != unit.kind || !run_.counter.is_armed(search.point)) return "on";
    if (traffic.from.value_or(unit.from) != unit.from) return "from";
    if (traffic.status.value_or(unit.status) != unit.status) return "status";
    if (traffic.event && traffic.event->expand(run_.lookup) != unit.event) return "event";
    return search.of_start.mismatch(unit.envelope, "", run_.lookup);
  }

  [[nodiscard]] bool may_fit(const Search& search, const Unit& unit) const {
    return mismatch_at_start(search, unit) == nullptr;
  }
  void explain(const Search& search, const Unit& unit, const char* key) const {
    if (log::is_debugging() && key != std::string_view("on")) run_.explain_miss(search.point, record_of(unit), key);
  }

  std::shared_ptr<HeldUnit> match(const Unit& unit, bool has_text) {
    std::vector<PointId> fitting;
    for (const Search& search : searches_) {
      if (!may_fit(search, unit) || (!has_text && reads_text(search.traffic))) continue;
      const std::string method = asks_for_rpc_method(search.traffic) ? unit.envelope.rpc_method() : "";
      const char* key = search.traffic.filter.mismatch(unit.envelope, method, run_.lookup);
      key == nullptr ? fitting.push_back(search.point) : explain(search, unit, key);
    }
    const std::optional<PointId> became = run_.count(fitting, {});
    if (!became) {
      remember(unit);
      return nullptr;
    }
    auto held = std::make_shared<HeldUnit>();
    const auto arrival = std::make_shared<UnitArrival>(held);
    arrival->point = *became;
    arrival->operation = record_of(unit);
    held->on_done = [this, arrival] {
      has_news_ = true;
      arrival->operation.result = "ok";
      run_.scheduler.done(*arrival, true);
      run_.scheduler.leave(*arrival);
    };
    held->on_lost = [this, arrival] {
      has_news_ = true;
      run_.scheduler.lose(*arrival);
    };
    held->on_fault = [&search = *std::ranges::find(searches_, *became, &Search::point)] { search.had_fault = true; };
    has_news_ = true;
    run_.scheduler.arrive(arrival);
    return held;
  }

  [[nodiscard]] OperationRecord record_of(const Unit& unit) const {
    // Enough to tell it by, in a report.
    constexpr size_t kShownText = 200;
    const Envelope& request = unit.envelope;
    Strings words;
    if (unit.kind == Traffic::kResponse) words = {std::to_string(unit.status), "to"};
    if (unit.event) words.push_back(quote(*unit.event));
    if (unit.kind != Traffic::kConnection)
      words.insert(words.end(), {unit.kind == Traffic::kMessage ? "on" : request.http_method, request.path});
    return {.process = cat(link_.name, unit.from == Side::kClient ? ", from the client" : ", from the server"),
            .call = traffic_name(unit.kind),
            .paths = words.empty() ? Strings() : Strings{shorten(join(words, " "), kShownText)},
            .data = shorten(request.text, kShownText)};
  }

  void remember(const Unit& unit) {
    // A miss lists them all, so a few will do.
    constexpr size_t kMostKept = 5;
    if (searches_.empty()) return;
    std::vector<OperationRecord>& kept = seen_[unit.kind];
    if (kept.size() == kMostKept) return;
    if (OperationRecord seen = record_of(unit); std::ranges::count(kept, seen) == 0) kept.push_back(std::move(seen));
  }

  const SourceContext& run_;
  const Link& link_;
  LinkListeners listeners_;
  std::vector<Search> searches_;
  std::optional<Route> route_;
  std::list<Connection> connections_;
  std::list<Connection> ended_;
  bool has_had_client_ = false;
  /// The kernel gives no sign when a peer reads. A quick one has within 50 us, and nobody notices 2 ms.
  Backoff backoff_{50us, 2ms};
  /// Whether the scheduler has been told anything since the last wait. It may then have let any unit go.
  bool has_news_ = false;
  std::map<std::string, std::string> warnings_;
  std::map<Traffic, std::vector<OperationRecord>> seen_;
};

}  // namespace

void LinkSelector::add_sources(const Selection<LinkSelector>& points, const SourceContext& run, PointSources& sources) {
  for (const Link& link : run.links) sources.push_back(std::make_unique<LinkSource>(link, points, run));
}

}  // namespace miscue
