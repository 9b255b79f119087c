#include "runner/points/point.h"

#include <algorithm>

#include "fixture/base/units.h"

namespace miscue {
namespace {

/// The kind that the point's keys pick, with an empty selector.
PointKinds::Selector pick_kind(const Field& point, Fields& fields) {
  PointKinds::Selector picked;
  const Node* first = nullptr;
  for (const Node& key : point.node().keys) {
    PointKinds::for_each([&](auto kind) {
      if (std::ranges::count(split(kind.kTraits.picked_by, ' '), key.text) == 0) return;
      if (first != nullptr)
        point.problems().add(key, cat("a point has ", quote(first->text), " or ", quote(key.text), ", not both"));
      if (first == nullptr) picked = kind;
      first = &key;
    });
  }
  // Asking for them makes them known, so that a misspelt one gets a suggestion.
  PointKinds::for_each([&fields](auto kind) {
    for (const std::string_view key : split(kind.kTraits.picked_by, ' ')) fields.find(std::string(key));
  });
  return picked;
}

/// A filter that can never hold would only show as a miss, after a whole run.
void refuse_keys_of_others(Fields& fields, const Point& point, KindTraits::OwnKeys KindTraits::*which) {
  PointKinds::for_each([&](auto kind) {
    if (point.as<decltype(kind)>() != nullptr || !point.traits().has_actor) return;
    const KindTraits::OwnKeys& own = kind.kTraits.*which;
    for (const std::string_view key : split(own.keys, ' ')) {
      const std::string hint = cat("add ", quote(split(kind.kTraits.picked_by, ' ').front()), " to this point");
      if (const std::optional<Field> field = fields.find(std::string(key)))
        field->fail(cat(field->label(), " is for ", own.are_for), point.is_named() ? hint : "");
    }
  });
}

template <typename Selector>
Inject read_inject(const Field& field, const Point& point, const Selector& selector) {
  if constexpr (requires { selector.read_fault_word(field); }) {
    if (field.is_scalar()) return {.fault = selector.read_fault_word(field)};
  }
  if (field.node().keys.empty() && !field.is_scalar()) field.expected(point.traits().injections);
  Fields fields(field);
  Inject inject;
  if (const auto delay = fields.find("delay")) inject.delay = delay->duration();
  if (const auto signal = point.traits().has_actor ? fields.find("signal") : std::nullopt)
    inject.signal = signal->signal();
  if (const auto fault = selector.read_fault(fields)) inject.fault = *fault;
  refuse_keys_of_others(fields, point, &KindTraits::faults);
  return inject;
}

template <typename Selector>
Node write_inject(const Inject& inject, const Selector& /*selector*/) {
  Node node;
  if (inject.delay > Duration::zero() || inject.only_delays())
    node.add("delay", Node::scalar(exact_duration(inject.delay)));
  if (const auto* fault = inject.fault_of<Selector>()) Selector::write_fault(*fault, node);
  if (inject.signal) node.add("signal", Node::scalar(signal_name(*inject.signal)));
  return node;
}

}  // namespace

const KindTraits& Point::traits() const {
  return std::visit([](const auto& kind) -> const KindTraits& { return kind.kTraits; }, selector);
}

std::optional<int> Point::result() const {
  const auto* call = as<SyscallSelector>();
  return call != nullptr ? call->result : std::nullopt;
}

bool never_returns(const Point& point) {
  return point.as<SyscallSelector>() != nullptr && point.as<SyscallSelector>()->family == Family::kExit;
}

Point read_point(const MapEntry& entry, Fields& fields, const std::vector<Link>& links) {
  Point point{.name = entry.key.node().text, .selector = pick_kind(entry.value, fields)};
  std::visit([&](auto& selector) { selector = selector.read(fields, links); }, point.selector);
  refuse_keys_of_others(fields, point, &KindTraits::filters);
  if (point.traits().has_actor) {
    if (const auto process = fields.find("process")) point.process.emplace(*process);
    if (const auto exe = fields.find("exe")) point.exe = exe->path();
    if (const auto thread = fields.find("thread")) point.thread = thread->text();
  }
  if (const auto inject = fields.find("inject"))
    point.inject = std::visit([&](const auto& kind) { return read_inject(*inject, point, kind); }, point.selector);
  if (const auto nth = fields.find("nth")) {
    point.every = nth->is("every");
    if (!point.every) point.nth = nth->integer(1);
  }
  return point;
}

Node write_point(const Point& point, std::span<const Point> all) {
  Node node{.kind = Node::Kind::kMap};
  std::visit([&node](const auto& selector) { selector.write(node); }, point.selector);
  node.add_any("process", point.process);
  node.add_any("exe", point.exe);
  node.add_any("thread", point.thread);
  for (const Relation& relation : kRelations) {
    if (const auto other = point.*relation.relative) node.add(relation.key, Node::word(all[*other].name));
  }
  if (point.every || point.nth != 1) node.add("nth", Node::scalar(point.every ? "every" : cat(point.nth)));
  if (point.inject)
    node.add("inject", std::visit([&](const auto& kind) { return write_inject(*point.inject, kind); }, point.selector));
  if (point.optional) node.add("optional", Node::scalar("true"));
  return node;
}

}  // namespace miscue
