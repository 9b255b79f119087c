#include "runner/points/link/endpoint.h"

#include <arpa/inet.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

#include "fixture/base/sockets.h"
#include "fixture/base/units.h"
#include "runner/linux/proc.h"

namespace miscue {
namespace {

template <typename Address>
int connect_error(const Fd& socket, const Address& address) {
  return connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
}

int connect_error(const Fd& socket, const std::string& host, uint16_t port) {
  sockaddr_in four{.sin_family = AF_INET, .sin_port = htons(port)};
  if (inet_pton(AF_INET, host.c_str(), &four.sin_addr) == 1) return connect_error(socket, four);
  return connect_error(socket,
                       sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback});
}

/// Empty on a machine without IPv6.
Fd stream_socket(int domain) {
  Fd made(socket(domain, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!made) proc::throw_if_exhausted("a link cannot connect to its server");
  return made;
}

int tcp_state(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_state;
}

}  // namespace

Endpoint::Endpoint(Fd socket) : socket_(std::move(socket)) {
  // What we write was sent by a program that has already decided when to send it.
  const int on = 1;
  is_tcp_ = setsockopt(fd(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0;
}

Endpoint::Progress Endpoint::connect(const LinkAddress& address) {
  if (address.hosts.empty()) {
    sockaddr_un path{.sun_family = AF_UNIX};
    address.path.copy(path.sun_path, sizeof path.sun_path - 1);
    if (!socket_) socket_ = stream_socket(AF_UNIX);
    const int error = connect_error(socket_, path);
    return error == 0 ? Progress::kDone : error == EAGAIN ? Progress::kUnderWay : Progress::kFailed;
  }
  for (; failed_hosts_ < address.hosts.size(); ++failed_hosts_, socket_.close()) {
    const std::string& host = address.hosts[failed_hosts_];
    if (!socket_) {
      Endpoint fresh(stream_socket(contains(host, ":") ? AF_INET6 : AF_INET));
      fresh.failed_hosts_ = failed_hosts_;
      *this = std::move(fresh);
    }
    // A second call tells how the first has gone, which on loopback is mostly known at once.
    int error = connect_error(socket_, host, address.port);
    if (error == EINPROGRESS) error = connect_error(socket_, host, address.port);
    if (error == 0 || error == EALREADY) return error == 0 ? Progress::kDone : Progress::kUnderWay;
  }
  return Progress::kFailed;
}

std::optional<std::string_view> Endpoint::read() {
  // The keeper has one thread. Larger reads than this gain nothing, as they no longer stay in the processor's cache.
  static std::array<char, 128 * kKiB> buffer;
  const ssize_t size = recv(fd(), buffer.data(), buffer.size(), 0);
  if (size < 0 && errno == EAGAIN) return std::nullopt;
  was_reset_ = was_reset_ || size < 0;
  return std::string_view(buffer.data(), std::max<ssize_t>(size, 0));
}

bool Endpoint::write(std::string& bytes) {
  const ssize_t size = send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  bytes.erase(0, std::max<ssize_t>(size, 0));
  was_reset_ = was_reset_ || (size < 0 && errno == ECONNRESET);
  return size >= 0 || errno == EAGAIN;
}

// A socket that is closed with bytes unread drops them, so they look taken, but it leaves an error at this end.
bool Endpoint::is_broken() const {
  return was_reset_ || !socket_ || (await_ready(fd(), 0, Clock::now()) & POLLERR) != 0;
}

Endpoint::Progress Endpoint::delivery() const {
  int unacknowledged = 0;
  if (is_tcp_) ioctl(fd(), SIOCOUTQ, &unacknowledged);
  return is_broken() ? Progress::kFailed : unacknowledged == 0 ? Progress::kDone : Progress::kUnderWay;
}

Endpoint::Progress Endpoint::reading() const {
  int outstanding = 0;
  ioctl(fd(), SIOCOUTQ, &outstanding);
  bool is_read = outstanding == 0;
  if (is_read && is_tcp_) {
    // A peer whose socket is gone has read all if it closed in good order. If not, its reset is on the way.
    const std::optional<uint32_t> unread = unread_by_peer(fd());
    is_read = unread ? unread == 0 : tcp_state(fd()) == TCP_CLOSE_WAIT;
    if (is_read && unread) return Progress::kDone;
  }
  return is_broken() ? Progress::kFailed : is_read ? Progress::kDone : Progress::kUnderWay;
}

bool Endpoint::waits_for_reader() const {
  int unsent = 0;
  ioctl(fd(), is_tcp_ ? SIOCOUTQNSD : SIOCOUTQ, &unsent);
  return !is_broken() && (unsent > 0 || (is_tcp_ && unread_by_peer(fd()).value_or(0) > 0));
}

void Endpoint::end_writing() const { shutdown(fd(), SHUT_WR); }

void Endpoint::close() {
  // A child that is held in front of its exec still has a copy of the descriptor.
  shutdown(fd(), SHUT_RDWR);
  socket_.close();
}

void Endpoint::reset() {
  // For TCP, connecting to no address sends the reset at once, whoever else has the descriptor.
  if (is_tcp_) connect_error(socket_, sockaddr{.sa_family = AF_UNSPEC});
  close();
}

}  // namespace miscue
