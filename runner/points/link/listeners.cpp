#include "runner/points/link/listeners.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>

#include "fixture/base/sockets.h"

namespace miscue {
namespace {

/// The kernel gives a bound port to nobody who asks for any. A server that asks for this one with SO_REUSEADDR, as
/// nearly all do, still gets it, because we do not listen.
Fd reserve_port() {
  Fd socket = adopt(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket");
  const sockaddr_in any_port{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  if (bind(socket.get(), reinterpret_cast<const sockaddr*>(&any_port), sizeof any_port) != 0 ||
      setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) {
    throw_errno("cannot pick a port");
  }
  return socket;
}

}  // namespace

LinkListeners::LinkListeners(const Link& link, const std::string& folder)
    : link_(&link),
      path_(cat(folder, "/", link.name, ".link")),
      tcp_(listen_on_loopback(0)),
      local_(listen_at(path_)),
      reserved_(link.to ? Fd() : reserve_port()) {
  for (const int listener : {tcp(), local()}) fcntl(listener, F_SETFL, O_NONBLOCK);
}

std::map<std::string, std::string> LinkListeners::variables(const Lookup& lookup) const {
  const std::string address = cat("127.0.0.1:", local_port(tcp_));
  // As written, since the variables of "env" are not set yet.
  const std::string to = link_->to ? link_->to->source : "";
  const bool is_url = to.starts_with("http://") || to.starts_with("ws://");
  const size_t path = is_url ? std::min(to.find('/', to.find("//") + 2), to.size()) : to.size();
  const std::string prefix = link_->prefix();
  std::map<std::string, std::string> variables = {
      {prefix + "_URL",
       cat(to.starts_with("ws://") ? "ws://" : "http://", address, Text{to.substr(path)}.expand(lookup))},
      {prefix + "_ADDRESS", address},
      {prefix + "_PORT", std::to_string(local_port(tcp_))},
      {prefix + "_SOCKET", path_},
  };
  if (reserved_) variables[prefix + "_SERVER_PORT"] = std::to_string(local_port(reserved_));
  return variables;
}

LinkAddress LinkListeners::destination(const Lookup& lookup, const std::string& cwd) const {
  try {
    LinkAddress address(link_->to ? link_->to->expand(lookup) : std::to_string(local_port(reserved_)));
    if (address.hosts.empty()) address.path = (std::filesystem::path(cwd) / address.path).lexically_normal();
    if (address.hosts.empty() && address.path.size() >= sizeof sockaddr_un::sun_path)
      throw std::runtime_error(address.path + " is too long for the path of a socket");
    if (address.port == local_port(tcp_) || address.path == path_) throw std::runtime_error("it leads to itself");
    return address;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(cat("the link ", quote(link_->name), ": ", error.what()));
  }
}

std::vector<Fd> accept_waiting(int listener) {
  std::vector<Fd> connections;
  while (Fd connection{accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)})
    connections.push_back(std::move(connection));
  if (errno == EMFILE || errno == ENFILE) throw_errno("too many connections to the run's links and points");
  return connections;
}

}  // namespace miscue
