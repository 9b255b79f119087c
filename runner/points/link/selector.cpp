#include "runner/points/link/selector.h"

#include <algorithm>
#include <array>

namespace miscue {
namespace {

/// In the order of `LinkFault::Kind`.
constexpr std::array kFaultKeys = {"drop", "duplicate", "cut", "reset"};

LinkFault checked_fault(const Field& field, LinkFault fault, Traffic kind) {
  const bool can_repeat = kind == Traffic::kRequest || kind == Traffic::kMessage;
  if (fault.kind == LinkFault::Kind::kDuplicate && !can_repeat)
    field.fail("only a request or a message can come twice");
  return fault;
}

/// Whether the link looks at what its connections carry. Reports a name that no link has.
bool speaks_http(const Field& name, const std::vector<Link>& links) {
  const auto found = std::ranges::find(links, name.string(), &Link::name);
  if (found != links.end()) return found->speaks_http;
  if (links.empty()) {
    name.fail("this scenario has no links", cat("add \"links: {", name.node().text, ": {to: ADDRESS}}\""));
  } else {
    name.problems().add_unknown(name.node(), "no link has the name " + quote(name.node().text), names_of(links));
  }
  return true;
}

}  // namespace

LinkSelector LinkSelector::read(Fields& point, const std::vector<Link>& links) {
  using enum Traffic;
  const Field link = *point.find("link");
  const bool is_http = speaks_http(link, links);
  const auto on = point.find("on");
  const auto from = point.find("from");
  const auto status = point.find("status");
  const auto event = point.find("event");
  LinkSelector it{link.node().text, on              ? static_cast<Traffic>(on->one_of(traffic_names()))
                                    : !is_http      ? kConnection
                                    : status        ? kResponse
                                    : from || event ? kMessage
                                                    : kRequest};
  if (!is_http && it.kind != kConnection) on->fail(R"(a link with "protocol: bytes" has only connections)");

  const auto applies = [&it](const std::optional<Field>& field, bool does) {
    if (field && !does) field->fail(cat(field->label(), " does not apply to a ", traffic_name(it.kind)));
    return field && does;
  };
  if (applies(from, it.kind == kMessage)) it.from = static_cast<Side>(from->one_of({"client", "server"}));
  if (applies(event, it.kind == kMessage)) it.event = event->text();
  if (applies(status, it.kind == kResponse)) it.status = static_cast<int>(status->integer(100, 599));

  Node filter{.kind = Node::Kind::kMap};
  for (const char* key : {"method", "path", "query", "headers", "json"}) {
    if (const auto value = point.find(key); applies(value, it.kind != kConnection)) filter.add(key, value->node());
  }
  it.filter = parse_message_filter({filter, "a point", link.problems()}, false);
  for (const char* key : {"text", "body"}) {
    if (const auto text = point.find(key); applies(text, it.kind != kConnection)) it.filter.add_text(Matcher(*text));
  }
  return it;
}

void LinkSelector::write(Node& point) const {
  point.add("link", Node::word(link));
  point.add("on", Node::scalar(traffic_name(kind)));
  if (from) point.add("from", Node::scalar(from == Side::kClient ? "client" : "server"));
  point.add_any("status", status);
  point.add_any("event", event);
  filter.write(point);
}

std::optional<LinkFault> LinkSelector::read_fault(Fields& inject) const {
  std::optional<LinkFault> fault;
  for (size_t i = 0; i < kFaultKeys.size(); ++i) {
    const auto which = static_cast<LinkFault::Kind>(i);
    const bool cuts = which == LinkFault::Kind::kCut;
    const auto field = inject.find(kFaultKeys[i]);
    if (!field || (!cuts && !field->is_null() && !field->boolean())) continue;
    if (fault) field->fail("only one of drop, duplicate, cut and reset can happen at a point");
    fault = checked_fault(*field, {which, cuts ? field->size() : 0}, kind);
  }
  return fault;
}

LinkFault LinkSelector::read_fault_word(const Field& word) const {
  using enum LinkFault::Kind;
  return checked_fault(word, {std::array{kDrop, kDuplicate, kReset}[word.one_of({"drop", "duplicate", "reset"})]},
                       kind);
}

void LinkSelector::write_fault(const LinkFault& fault, Node& inject) {
  inject.add(kFaultKeys[static_cast<size_t>(fault.kind)],
             Node::scalar(fault.kind == LinkFault::Kind::kCut ? cat(fault.bytes) : "true"));
}

}  // namespace miscue
