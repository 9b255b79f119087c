#include "runner/scenario/entries.h"

#include <algorithm>

namespace miscue {
namespace {

constexpr size_t kMostEntries = 1000;

using What = decltype(Entry::what);

std::optional<What> parse_moment(const Field& field, PointTable& points) {
  const std::string& text = field.node().text;
  std::optional<PointId> id = points.find(text);
  Stage stage = Stage::kDone;
  Node name = field.node();
  if (const size_t dot = text.rfind('.'); !id && dot != std::string::npos) {
    name.text = text.substr(0, dot);
    id = points.find(name.text);
    const Node suffix{.kind = Node::Kind::kScalar,
                      .place = {name.place.line, static_cast<uint32_t>(name.place.column + dot + 1), name.place.file},
                      .text = text.substr(dot + 1)};
    const size_t index = Field(suffix, "a stage", field.problems()).one_of({"reached", "blocked", "returned"});
    stage = std::array{Stage::kReached, Stage::kBlocked, Stage::kReturned}[index];
  }
  if (!id) {
    field.problems().add_unknown(name, cat("order names ", quote(name.text), ", but no point has that name"),
                                 points.names());
    return std::nullopt;
  }
  const Point& point = points.at(*id);
  if (point.every) field.fail(quote(point.name) + R"( has "nth: every", so it cannot be ordered)");
  if (stage == Stage::kReturned && point.family == Family::kExit) field.fail("an exit never returns");
  return Moment{*id, stage};
}

action::Kill parse_kill(const Field& target, const std::optional<Field>& signal, const OrderNames& names_in_use) {
  action::Kill kill;
  if (signal) kill.signal = signal->signal();
  if (target.is_map()) {
    Fields fields(target);
    if (const auto process = fields.require("process")) kill.target = Matcher(*process);
    return kill;
  }
  const std::string name = target.string();
  const std::optional<PointId> point = names_in_use.points.find(name);
  if (point && is_among(names_in_use.services, name))
    target.fail("a point and a service both have this name", "rename one");
  if (point) {
    if (names_in_use.points.at(*point).traffic)
      target.fail("a point on a link is no process", "name a service or a process");
    kill.target = *point;
  } else if (is_among(names_in_use.services, name)) {
    kill.target = name;
  } else {
    Strings names = names_in_use.points.names();
    names.insert(names.end(), names_in_use.services.begin(), names_in_use.services.end());
    target.problems().add_unknown(target.node(), cat("no point or service has the name ", quote(name)), names);
  }
  return kill;
}

std::optional<What> parse_action(const Field& field, const OrderNames& names_in_use) {
  Fields fields(Field(field.node(), "an entry of \"order\"", field.problems()));
  std::vector<What> actions;
  if (const auto run = fields.find("run")) actions.emplace_back(action::Run{run->string()});
  if (const auto kill = fields.find("kill"))
    actions.emplace_back(parse_kill(*kill, fields.find("signal"), names_in_use));
  if (const auto sleep = fields.find("sleep")) actions.emplace_back(action::Sleep{sleep->duration()});
  if (const auto restart = fields.find("restart")) {
    if (!is_among(names_in_use.services, restart->string())) {
      field.problems().add_unknown(restart->node(), "no service has the name " + quote(restart->node().text),
                                   names_in_use.services);
    }
    actions.emplace_back(action::Restart{restart->node().text});
  }
  if (const auto until = fields.find("until")) {
    if (!until->is_scalar() && until->node().keys.empty()) until->expected("something to wait for");
    actions.emplace_back(action::Until{parse_checks(*until, CheckTime::kDuringRun, names_in_use.agents)});
  }
  if (actions.size() > 1) field.fail("an entry does one thing", "make each of these an entry of its own");
  if (field.node().keys.empty()) field.fail("this entry is empty");
  return actions.empty() ? std::nullopt : std::optional(std::move(actions.front()));
}

std::vector<Entry> parse_list(const Field& list, const OrderNames& names_in_use) {
  std::vector<Entry> entries;
  if (list.items().empty()) list.fail("this order names nothing", "list its entries, or leave it out");
  for (const Field& item : list.items()) {
    if (item.is_list()) {
      item.fail("an order is one list of entries, or a list of such lists, but not a mix");
    } else if (auto what =
                   item.is_scalar() ? parse_moment(item, names_in_use.points) : parse_action(item, names_in_use)) {
      entries.push_back({*std::move(what), item.is_scalar() ? item.node().text : flow(item.node()), item.node().place});
    }
  }
  return entries;
}

void report_contradiction(const Entries& order, Problems& problems) {
  const std::vector<EntryId> ring = find_contradiction(chains_of(order));
  if (ring.empty()) return;
  const Entry& entry = order[ring.front().chain][ring.front().index];
  const Entry& other = order[ring.back().chain][ring.back().index];
  std::string why = cat(quote(entry.text), " and ", quote(other.text), " each wait for the other's list");
  std::string hint = cat("the other is on line ", other.place.line);
  if (ring.front().chain == ring.back().chain) {
    why = cat(quote(entry.text), " cannot come after ", quote(other.text));
    hint = entry.text == other.text ? "a point happens once; name a second one with \"nth: 2\""
                                    : "the stages are x.reached, x.blocked, x, x.returned";
  }
  problems.add({entry.place, entry.text.size(), "the order contradicts itself: " + why, hint});
}

}  // namespace

Entries parse_order(const Field& field, const OrderNames& names_in_use) {
  const std::vector<Field> items = field.items();
  const bool several = !items.empty() && std::ranges::all_of(items, &Field::is_list);
  Entries order;
  size_t total = 0;
  for (const Field& list : several ? items : std::vector{field}) {
    if ((total += list.node().items.size()) > kMostEntries) {
      field.fail(cat("the order has more entries than the limit of ", kMostEntries));
      return {};
    }
    order.push_back(parse_list(list, names_in_use));
  }
  report_contradiction(order, field.problems());
  return order;
}

std::vector<Chain> chains_of(const Entries& order) {
  std::vector<Chain> chains;
  for (const std::vector<Entry>& list : order) {
    Chain& chain = chains.emplace_back();
    for (const Entry& entry : list) {
      const auto* moment = std::get_if<Moment>(&entry.what);
      chain.push_back(moment != nullptr ? std::optional(*moment) : std::nullopt);
    }
  }
  return chains;
}

}  // namespace miscue
