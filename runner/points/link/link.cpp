#include "runner/points/link/link.h"

#include <arpa/inet.h>

#include <algorithm>
#include <stdexcept>

#include "fixture/base/sockets.h"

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

}  // namespace miscue
