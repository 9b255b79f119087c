#include "runner/points/runtime/visit.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "fixture/base/units.h"
#include "runner/linux/process_tree.h"

namespace miscue {

AdapterVisit::AdapterVisit(Fd connection) : socket_(std::move(connection)) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0) peer_ = credentials.pid;
}

bool AdapterVisit::start(const Inject& inject) {
  state = State::kStarted;
  if (inject.signal) was_signalled = signal_descendant(peer_, *inject.signal);
  const auto* fault = inject.fault_of<CodeSelector>();
  say(cat(fault != nullptr ? cat(fault->select_case) : "", asks_for_block ? "b" : "", "g"));
  // Whether the case was ready is known only afterwards.
  return fault == nullptr && (!inject.signal || was_signalled);
}

bool AdapterVisit::resume() {
  const bool is_alive = socket_ && (await_ready(socket_.get(), POLLRDHUP, Clock::now()) & POLLRDHUP) == 0;
  socket_.close();
  return is_alive;
}

bool AdapterVisit::is_asleep() const {
  int untaken = 0;
  return has_blocked || (thread && !is_preparing && ioctl(socket_.get(), SIOCOUTQ, &untaken) == 0 && untaken == 0 &&
                         thread->is_blocked() && !is_keeper_awaited());
}

// The adapter says so before it delivers, but the keeper may hear of what follows first.
bool AdapterVisit::is_delivered() const {
  char first = 0;
  return !holds_thread && (has_been_delivered || recv(socket_.get(), &first, 1, MSG_PEEK | MSG_DONTWAIT) > 0);
}

std::vector<Strings> AdapterVisit::receive() {
  // A request is a path, or a list of places as deep as a stack.
  constexpr size_t kLongestRequest = 16 * kKiB;
  std::array<char, kLongestRequest> bytes;
  const ssize_t size = recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (size > 0) unread_.append(bytes.data(), size);
  std::vector<Strings> lines;
  for (size_t end = 0; (end = unread_.find('\n')) != std::string::npos; unread_.erase(0, end + 1))
    boost::split(lines.emplace_back(), unread_.substr(0, end), boost::is_any_of("\t"));
  if (size == 0 || (size < 0 && errno != EAGAIN) || unread_.size() > kLongestRequest) socket_.close();
  return lines;
}

void AdapterVisit::say(std::string_view text) const { send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL); }

void AdapterVisit::finish(std::string_view text) {
  unsent_ = text;
  send_more();
}

void AdapterVisit::send_more() {
  const ssize_t sent = send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent < 0 && errno == EAGAIN) return;
  unsent_.erase(0, sent < 0 ? unsent_.size() : sent);
  if (unsent_.empty()) socket_.close();
}

}  // namespace miscue
