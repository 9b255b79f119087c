#include "runner/points/link/link.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "fixture/base/sockets.h"
#include "runner/scenario/servers.h"

namespace miscue {
namespace {

/// Only for a socket on this machine can the kernel tell what its reader has taken.
Strings loopback_addresses(const std::string& host) {
  if (host.empty() || host == "localhost") return {"127.0.0.1", "::1"};
  if (host == "[::1]" || host == "[::]") return {"::1"};
  if (host == "0.0.0.0") return {"127.0.0.1"};
  in_addr address{};
  if (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1) return {host};
  throw std::runtime_error(quote(host) + " is not a loopback address, and a link joins programs on this machine");
}

void parse_destination(const Field& to, Link& link) {
  link.to = to.text();
  if (!to.is_scalar() || link.to->has_variables()) return;
  try {
    (void)LinkAddress(link.to->source);
  } catch (const std::runtime_error& error) {
    to.fail(error.what(), "write a port, HOST:PORT, an http:// or ws:// URL, or the path of a Unix socket");
  }
}

Link parse_link(const MapEntry& entry) {
  Link link{.name = entry.key.string()};
  if (!is_variable_name(link.prefix()))
    entry.key.fail("a link's name becomes that of variables, such as API_URL", "use letters, digits, \"_\" and \"-\"");
  if (entry.value.is_scalar()) {
    parse_destination(entry.value, link);
    return link;
  }
  Fields fields(entry.value);
  if (const auto to = fields.find("to")) parse_destination(*to, link);
  if (const auto protocol = fields.find("protocol")) link.speaks_http = protocol->one_of({"http", "bytes"}) == 0;
  return link;
}

LinkFault mishap_at(const Field& field, LinkFault fault, const Traffic& traffic) {
  const bool can_repeat = traffic.kind == Traffic::Kind::kRequest || traffic.kind == Traffic::Kind::kMessage;
  if (fault.kind == LinkFault::Kind::kDuplicate && !can_repeat)
    field.fail("only a request or a message can come twice");
  return fault;
}

}  // namespace

LinkAddress::LinkAddress(const std::string& text) {
  std::string rest = text;
  std::string scheme;
  if (const size_t end = rest.find("://"); end != std::string::npos) {
    scheme = rest.substr(0, end);
    rest.erase(0, end + 3);
    if (scheme != "http" && scheme != "ws" && scheme != "tcp" && scheme != "unix")
      throw std::runtime_error(cat("a link cannot look into ", scheme, "://"));
  }
  const bool is_bare_path = rest == text && contains(rest, "/") && !contains(rest.substr(0, rest.find('/')), ":");
  if (scheme == "unix" || rest.starts_with("unix:") || is_bare_path) {
    path = rest.starts_with("unix:") ? rest.substr(rest.find(':') + 1) : rest;
    if (path.empty()) throw std::runtime_error(quote(text) + " names no socket");
    return;
  }
  rest = rest.substr(0, rest.find('/'));
  const size_t colon = rest.rfind(':');
  hosts = loopback_addresses(colon == std::string::npos ? "" : rest.substr(0, colon));
  port = parse_port(rest.substr(colon + 1));
  if (port == 0) throw std::runtime_error(R"(nothing listens on port 0; leave "to" out to have a port picked)");
}

std::string Link::prefix() const { return variable_prefix(name); }

std::vector<Link> parse_links(const Field& field, Strings taken) {
  taken.emplace_back("MISCUE");
  std::vector<Link> links;
  for (const MapEntry& entry : field.entries()) {
    Link link = parse_link(entry);
    if (std::ranges::count(taken, link.prefix()) > 0)
      entry.key.fail(cat("$", link.prefix(), "_URL is taken"), "give this link another name");
    taken.push_back(link.prefix());
    links.push_back(std::move(link));
  }
  return links;
}

const Strings& traffic_names() {
  static const Strings names = {"connection", "request", "response", "message"};
  return names;
}

Traffic parse_traffic(const Field& link, Fields& point, const std::vector<Link>& links) {
  using enum Traffic::Kind;
  Strings names;
  for (const Link& one : links) names.push_back(one.name);
  Traffic traffic{.link = static_cast<size_t>(std::ranges::find(names, link.string()) - names.begin())};
  if (names.empty()) {
    link.fail("this scenario has no links", cat("add \"links: {", link.node().text, ": {to: ADDRESS}}\""));
  } else if (traffic.link == names.size()) {
    link.problems().add_unknown(link.node(), "no link has the name " + quote(link.node().text), names);
  }
  const bool speaks_http = traffic.link == links.size() || links[traffic.link].speaks_http;

  const auto on = point.find("on");
  const auto from = point.find("from");
  const auto status = point.find("status");
  const auto event = point.find("event");
  traffic.kind = on              ? static_cast<Traffic::Kind>(on->one_of(traffic_names()))
                 : !speaks_http  ? kConnection
                 : status        ? kResponse
                 : from || event ? kMessage
                                 : kRequest;
  if (!speaks_http && traffic.kind != kConnection) on->fail(R"(a link with "protocol: bytes" has only connections)");
  const auto applies = [&traffic](const std::optional<Field>& field, bool does) {
    if (field && !does)
      field->fail(cat(field->label(), " does not apply to a ", traffic_names()[static_cast<size_t>(traffic.kind)]));
    return field && does;
  };
  if (applies(from, traffic.kind == kMessage)) traffic.from = static_cast<Side>(from->one_of({"client", "server"}));
  if (applies(event, traffic.kind == kMessage)) traffic.event = event->text();
  if (applies(status, traffic.kind == kResponse)) traffic.status = static_cast<int>(status->integer(100, 599));

  Node filter{.kind = Node::Kind::kMap};
  for (const char* key : {"method", "path", "query", "headers", "json"}) {
    if (const auto value = point.find(key); applies(value, traffic.kind != kConnection)) filter.add(key, value->node());
  }
  traffic.filter = parse_message_filter({filter, "a point", link.problems()}, false);
  for (const char* key : {"text", "body"}) {
    if (const auto text = point.find(key); applies(text, traffic.kind != kConnection))
      traffic.filter.text.emplace_back(*text);
  }
  return traffic;
}

std::optional<LinkFault> parse_mishap(Fields& inject, const Traffic& traffic) {
  using enum LinkFault::Kind;
  std::optional<LinkFault> fault;
  for (const auto& [key, kind] :
       {std::pair("drop", kDrop), {"duplicate", kDuplicate}, {"cut", kCut}, {"reset", kReset}}) {
    const auto field = inject.find(key);
    if (!field || (kind != kCut && !field->is_null() && !field->boolean())) continue;
    if (fault) field->fail("only one of drop, duplicate, cut and reset can happen at a point");
    fault = mishap_at(*field, {kind, kind == kCut ? field->size() : 0}, traffic);
  }
  return fault;
}

LinkFault parse_mishap(const Field& word, const Traffic& traffic) {
  using enum LinkFault::Kind;
  return mishap_at(word, {std::array{kDrop, kDuplicate, kReset}[word.one_of({"drop", "duplicate", "reset"})]}, traffic);
}

}  // namespace miscue
