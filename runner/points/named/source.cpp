#include <fcntl.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <list>
#include <memory>

#include "fixture/base/json.h"
#include "fixture/base/sockets.h"
#include "fixture/journal/visit.h"
#include "runner/linux/blocked/block_watch.h"
#include "runner/linux/proc.h"
#include "runner/linux/process_tree.h"
#include "runner/log/log.h"
#include "runner/points/caller_matcher.h"
#include "runner/points/link/listeners.h"
#include "runner/points/named/browser.h"

namespace miscue {
namespace {

/// A greeting is a name and two ids, and each client sends it in one piece.
constexpr size_t kLongestGreeting = 4 * kKiB;
/// They serve only to suggest a name, and a program may make up any number of them.
constexpr size_t kMostNamesKept = 1000;

/// A process names itself, or, as `miscue point` does, its parent. Only the kernel's word is taken for the id, since
/// the process may live in a PID namespace of its own.
pid_t process_meant(pid_t peer, const Json* named) {
  const pid_t own = proc::own_id(peer);
  const pid_t parent = proc::parent(peer);
  const bool is_itself = named == nullptr || own == 0 || *named == own;
  if (is_itself || parent == getpid()) return peer;
  // The launcher of the npm package stands between `miscue point` and its script.
  const pid_t above = proc::parent(parent);
  return above != getpid() && *named == proc::own_id(above) ? above : parent;
}

/// One connection to the keeper's socket, which brings one point.
class Client final : public Arrival {
 public:
  explicit Client(Fd connection) : socket(std::move(connection)) {}

  bool start(const Inject& inject) override {
    if (inject.signal) was_signalled = signal_descendant(operation.actor.pid, *inject.signal);
    say(point_protocol::kGo);
    return !inject.signal || was_signalled;
  }

  bool resume() override {
    const bool is_alive = socket && await_ready(socket.get(), 0, Clock::now()) == 0;
    socket.close();
    return is_alive;
  }

  /// Only a client library's point can be around code of the program's own, and only a thread can be seen to sleep.
  /// Until the client has read that its turn has come, it is in front of that code, whatever its thread waits for.
  [[nodiscard]] bool is_asleep() const override {
    int unread = 0;
    return named_thread && ioctl(socket.get(), SIOCOUTQ, &unread) == 0 && unread == 0 && named_thread->is_blocked();
  }

  void say(char word) const { send(socket.get(), &word, 1, MSG_NOSIGNAL); }

  Fd socket;
  std::string greeting;
  /// A client library leaves it to us to count it in the queue of its name, and to wait there for a release.
  enum class Duty { kCount, kAwaitRelease };
  std::optional<Duty> duty;
  std::optional<WakePipe> wake_pipe;
  std::optional<BlockWatch> named_thread;
  bool has_arrived = false;
  bool was_signalled = false;
};

/// Serves the points that announce themselves by name: agents' holds and marks, `miscue point`, and the client
/// libraries. The protocol is in docs/protocol.md.
class NamedSource final : public PointSource {
 public:
  NamedSource(Selection<NamedSelector> points, const SourceContext& run)
      : selection_(std::move(points)), run_(run), listener_(listen_at(run.state.keeper_socket())) {
    fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
    if (run.browser)
      pages_.emplace([this](Fd socket) { clients_.push_back(std::make_shared<Client>(std::move(socket))); });
  }

  void extend(Environment& environment) override {
    if (pages_) environment["MISCUE_URL"] = pages_->url();
  }
  void arm() override {
    for (const auto& one : selection_) points_.emplace(one.point.name, std::pair(one.id, CallerMatcher(one.id, run_)));
  }

  void watch(Poller& poller) override {
    for (const auto& client : clients_) {
      if (client->socket && client->duty) join_queue(client, poller);
    }
    std::erase_if(clients_, [](const auto& client) { return !client->socket; });
    for (const auto& client : clients_) {
      poller.on_readable(client->socket.get(), [this, client] { hear(client); });
      if (client->wake_pipe) poller.on_readable(client->wake_pipe->fd(), [this, client] { admit(client); });
    }
    poller.on_readable(listener_.get(), [this] {
      run_.scheduler.note_activity();
      for (Fd& socket : accept_waiting(listener_.get()))
        clients_.push_back(std::make_shared<Client>(std::move(socket)));
    });
    if (pages_) pages_->watch(poller);
  }

  void conclude(RunRecord& record) const override {
    Strings names;
    for (const auto& [name, seen] : seen_) names.push_back(name);
    for (const auto& [name, entry] : points_) {
      PointRecord& point = record.points[entry.first];
      if (const auto like = point.matched ? std::nullopt : nearest(name, names)) point.closest = {seen_.at(*like)};
    }
  }

 private:
  void hear(const std::shared_ptr<Client>& client) {
    if (!client->socket) return;
    run_.scheduler.note_activity();
    std::array<char, kLongestGreeting> bytes;
    const ssize_t size = recv(client->socket.get(), bytes.data(), bytes.size(), 0);
    if (size < 0 && errno == EAGAIN) return;
    if (size > 0 && !client->has_arrived) {
      if (!client->operation.call.empty()) return;
      client->greeting.append(bytes.data(), size);
      if (client->greeting.ends_with('\n') || client->greeting.size() > kLongestGreeting)
        greet(client, client->greeting);
      return;
    }
    // A point that dies of its own injected signal has still happened.
    if (size > 0 || client->was_signalled) run_.scheduler.done(*client, true);
    if (size > 0) return run_.scheduler.leave(*client);
    client->socket.close();
    run_.scheduler.lose(*client);
  }

  void greet(const std::shared_ptr<Client>& client, const std::string& line) {
    const Json message = parse_json(line);
    const Json* name = find_path(message, "point");
    ucred peer{};
    socklen_t size = sizeof peer;
    if (name == nullptr || !name->is_string() ||
        getsockopt(client->socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
      return client->socket.close();
    }
    const bool is_page = peer.pid == getpid();
    const pid_t process = is_page ? 0 : process_meant(peer.pid, find_path(message, "pid"));
    const Json* kind = find_path(message, "kind");
    const Json* named = find_path(message, "thread");
    const std::optional<pid_t> thread = named != nullptr && named->is_number_unsigned()
                                            ? proc::thread_known_as(process, named->get<int64_t>())
                                            : std::nullopt;
    if (thread) client->named_thread.emplace(process, *thread);
    client->operation = {.actor = {process, thread.value_or(kind == nullptr ? peer.pid : 0)},
                         .process = is_page ? "a page in a browser" : run_.command_of(process),
                         .thread = thread.value_or(process) == process ? "" : proc::thread_name(*thread),
                         .call = "point",
                         .data = *name};
    if (seen_.size() < kMostNamesKept) seen_.emplace(*name, client->operation);
    const bool is_ordered = run_.ordered_names.contains(*name);
    client->say(is_ordered ? point_protocol::kOrdered : point_protocol::kFree);
    if (kind == nullptr) return admit(client);
    client->duty = *kind == "hold" && !is_ordered ? Client::Duty::kAwaitRelease : Client::Duty::kCount;
  }

  void join_queue(const std::shared_ptr<Client>& client, Poller& poller) {
    run_.scheduler.note_activity();
    // Whoever has the queue's lock may be a tracee that is waiting for us.
    const HoldQueue holds(run_.state, client->operation.data, Locking::kTry);
    try {
      if (client->duty == Client::Duty::kCount) {
        holds.pass();
      } else if (std::optional<WakePipe> wake_pipe = holds.queue()) {
        client->wake_pipe.emplace(*std::move(wake_pipe));
      }
    } catch (const LockIsTaken&) {
      using namespace std::chrono_literals;
      if (poller.is_due(Clock::now() + 200us)) poller.hurry();
      return;
    }
    client->duty.reset();
    if (!client->wake_pipe) admit(client);
    poller.hurry();
  }

  void admit(const std::shared_ptr<Client>& client) {
    run_.scheduler.note_activity();
    client->wake_pipe.reset();
    if (!client->socket) return;
    const OperationRecord& seen = client->operation;
    if (const std::optional<size_t> index = run_.trace != nullptr ? run_.trace->add(seen) : std::nullopt)
      run_.trace->at(*index).ended_us = run_.trace->at(*index).began_us;
    const auto known = points_.find(seen.data);
    if (known == points_.end())
      log::debug(cat("the scenario has no point ", quote(seen.data), ", so it passes freely"));
    if (known == points_.end() || !run_.counter.is_armed(known->second.first)) return client->socket.close();

    const auto& [point, caller] = known->second;
    const pid_t thread = client->named_thread ? seen.actor.thread : seen.actor.pid;
    const char* key = caller.mismatch({seen.actor.pid, thread, seen.process});
    if (key != nullptr && log::is_debugging()) run_.explain_miss(point, seen, key);
    if (key != nullptr || !run_.count(std::array{point}, seen.actor)) return client->socket.close();
    client->point = point;
    client->has_arrived = true;
    run_.scheduler.arrive(client);
  }

  Selection<NamedSelector> selection_;
  const SourceContext& run_;
  std::map<std::string, std::pair<PointId, CallerMatcher>> points_;
  Fd listener_;
  std::optional<BrowserBridges> pages_;
  std::list<std::shared_ptr<Client>> clients_;
  std::map<std::string, OperationRecord> seen_;
};

}  // namespace

void NamedSelector::add_sources(const Selection<NamedSelector>& points, const SourceContext& run,
                                PointSources& sources) {
  sources.push_back(std::make_unique<NamedSource>(points, run));
}

}  // namespace miscue
