#include "runner/scenario/entries.h"

#include <algorithm>

namespace miscue {
namespace {

/// Finding a contradiction takes time that grows with its square.
constexpr size_t kMostEntries = 1000;

std::optional<Entry> parse_moment(const Field& field, PointTable& points) {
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
  if (point.every && (stage != Stage::kReached || point.result()))
    field.fail(
        quote(point.name) + R"( has "nth: every", so it cannot be ordered)",
        point.result() ? "" : cat("write ", point.name, ".reached to hold all its actors until the end of the list"));
  if (stage == Stage::kReturned && never_returns(point)) field.fail("an exit never returns");
  return Moment{*id, stage};
}

action::Kill parse_kill(const Field& target, const std::optional<Field>& signal, const OrderNames& known) {
  action::Kill kill;
  if (signal) kill.signal = signal->signal();
  if (target.is_map()) {
    Fields fields(target);
    if (const auto process = fields.require("process")) kill.target = Matcher(*process);
    return kill;
  }
  const std::string name = target.string();
  const std::optional<PointId> point = known.points.find(name);
  if (point && is_among(known.services, name)) target.fail("a point and a service both have this name", "rename one");
  if (point) {
    if (!known.points.at(*point).traits().has_actor)
      target.fail("a point on a link is no process", "name a service or a process");
    kill.target = *point;
  } else if (is_among(known.services, name)) {
    kill.target = name;
  } else {
    Strings names = known.points.names();
    names.insert(names.end(), known.services.begin(), known.services.end());
    target.problems().add_unknown(target.node(), cat("no point or service has the name ", quote(name)), names);
  }
  return kill;
}

std::optional<Entry> parse_action(const Field& field, const OrderNames& known) {
  Fields fields(Field(field.node(), "an entry of \"order\"", field.problems()));
  std::vector<Entry> actions;
  if (const auto run = fields.find("run")) actions.emplace_back(action::Run{run->string()});
  if (const auto kill = fields.find("kill")) actions.emplace_back(parse_kill(*kill, fields.find("signal"), known));
  if (const auto sleep = fields.find("sleep")) actions.emplace_back(action::Sleep{sleep->duration()});
  if (const auto restart = fields.find("restart")) {
    if (!is_among(known.services, restart->string())) {
      field.problems().add_unknown(restart->node(), "no service has the name " + quote(restart->node().text),
                                   known.services);
    }
    actions.emplace_back(action::Restart{restart->node().text});
  }
  if (const auto until = fields.find("until")) {
    if (!until->is_scalar() && until->node().keys.empty()) until->expected("something to wait for");
    actions.emplace_back(action::Until{parse_checks(*until, CheckTime::kDuringRun, known.agents)});
  }
  if (actions.size() > 1) field.fail("an entry does one thing", "make each of these an entry of its own");
  if (field.node().keys.empty()) field.fail("this entry is empty");
  return actions.empty() ? std::nullopt : std::optional(std::move(actions.front()));
}

/// `nodes` gets the node of each entry.
std::vector<Entry> parse_list(const Field& list, const OrderNames& known, std::vector<const Node*>& nodes) {
  std::vector<Entry> entries;
  if (list.items().empty()) list.fail("this order names nothing", "list its entries, or leave it out");
  for (const Field& item : list.items()) {
    if (item.is_list()) {
      item.fail("an order is one list of entries, or a list of such lists, but not a mix");
    } else if (auto what = item.is_scalar() ? parse_moment(item, known.points) : parse_action(item, known)) {
      entries.push_back(*std::move(what));
      nodes.push_back(&item.node());
    }
  }
  return entries;
}

using EntryNodes = std::vector<std::vector<const Node*>>;

void report_contradiction(const Entries& order, const EntryNodes& nodes, Problems& problems) {
  const std::vector<EntryId> ring = find_contradiction(chains_of(order));
  if (ring.empty()) return;
  const Node& entry = *nodes[ring.front().chain][ring.front().index];
  const Node& other = *nodes[ring.back().chain][ring.back().index];
  const auto spelt = [](const Node& node) { return quote(node.keys.empty() ? node.text : flow(node)); };
  std::string why = cat(spelt(entry), " and ", spelt(other), " each wait for the other's list");
  std::string hint = cat("the other is on line ", other.place.line);
  if (ring.front().chain == ring.back().chain) {
    why = cat(quote(entry.text), " cannot come after ", quote(other.text));
    hint = entry.text == other.text ? "a point happens once; name a second one with \"nth: 2\""
                                    : "the stages are x.reached, x.blocked, x, x.returned";
  }
  problems.add({entry.place, entry.text.size(), "the order contradicts itself: " + why, hint});
}

}  // namespace

Entries parse_order(const Field& field, const OrderNames& known) {
  const std::vector<Field> items = field.items();
  const bool several = !items.empty() && std::ranges::all_of(items, &Field::is_list);
  Entries order;
  EntryNodes nodes;
  size_t total = 0;
  for (const Field& list : several ? items : std::vector{field}) {
    if ((total += list.node().items.size()) > kMostEntries) {
      field.fail(cat("the order has more entries than the limit of ", kMostEntries));
      return {};
    }
    order.push_back(parse_list(list, known, nodes.emplace_back()));
  }
  report_contradiction(order, nodes, field.problems());
  return order;
}

std::vector<Chain> chains_of(const Entries& order) {
  std::vector<Chain> chains;
  for (const std::vector<Entry>& list : order) {
    Chain& chain = chains.emplace_back();
    for (const Entry& entry : list) {
      const auto* moment = std::get_if<Moment>(&entry);
      chain.push_back(moment != nullptr ? std::optional(*moment) : std::nullopt);
    }
  }
  return chains;
}

}  // namespace miscue
