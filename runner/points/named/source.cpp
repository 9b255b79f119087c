#include "runner/points/named/source.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "fixture/base/json.h"
#include "fixture/base/sockets.h"
#include "fixture/journal/visit.h"
#include "runner/linux/blocked/block_watch.h"
#include "runner/linux/proc.h"
#include "runner/linux/process_tree.h"
#include "runner/points/link/listeners.h"

namespace miscue {
namespace {

constexpr size_t kLongestGreeting = 4 * kKiB;
constexpr size_t kMostNamesKept = 1000;

/// A process names itself, or, as `miscue point` does, its parent. Only the kernel's word is taken for the id, since
/// the process may live in a PID namespace of its own.
pid_t process_meant(pid_t peer, const Json* named) {
  const std::string status = proc::read(peer, "status");
  const std::vector<std::string_view> ids = split(proc::field(status, "NSpid"), '\t');
  const pid_t parent = proc::id_in(status, "PPid");
  const bool is_itself = named == nullptr || ids.empty() || dump(*named) == ids.back();
  return is_itself || parent == getpid() ? peer : parent;
}

/// The thread of that process that has this id in its own PID namespace.
std::optional<pid_t> thread_meant(pid_t process, const Json* named) {
  if (named == nullptr || !named->is_number_unsigned()) return std::nullopt;
  const auto is_it = [&](pid_t thread) {
    const std::string status = proc::read(process, cat("task/", thread, "/status"));
    const std::vector<std::string_view> ids = split(proc::field(status, "NSpid"), '\t');
    return !ids.empty() && ids.back() == dump(*named);
  };
  if (is_it(named->get<pid_t>())) return named->get<pid_t>();
  const std::vector<int> threads = proc::numbers_in(process, "task");
  const auto found = std::ranges::find_if(threads, is_it);
  return found == threads.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

class NamedPoints::Client final : public Arrival {
 public:
  explicit Client(Fd connection) : socket(std::move(connection)) {}

  bool start(const Inject& inject) override {
    if (inject.signal) {
      for (const Descendant& process : Descendant::find([this](pid_t pid) { return pid == seen.pid; })) {
        was_signalled = process.signal(*inject.signal);
      }
    }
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
  /// A client library leaves it to us to count it at its gate, and to wait there for a release.
  enum class Duty { kCount, kAwaitRelease };
  std::optional<Duty> duty;
  std::optional<Bell> bell;
  std::optional<BlockWatch> named_thread;
  bool has_arrived = false;
  bool was_signalled = false;
};

NamedPoints::NamedPoints(RunContext& run, std::set<std::string> ordered, MatchCounter& counter, Scheduler& scheduler)
    : run_(run), ordered_(std::move(ordered)), counter_(counter), scheduler_(scheduler) {
  const std::vector<Point>& points = run.scenario.points;
  for (PointId id = 0; id < points.size(); ++id) {
    if (points[id].is_named())
      points_.emplace(points[id].name, std::pair(id, Selector(points[id], run.workspace.lookup())));
  }
  listener_ = listen_at(run.workspace.state().keeper_socket());
  fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
  if (const std::optional<BrowserListener>& listener = run.workspace.page_door())
    pages_.emplace(*listener, [this](Fd socket) { clients_.push_back(std::make_shared<Client>(std::move(socket))); });
}

void NamedPoints::watch(Poller& poller) {
  for (const auto& client : clients_) {
    if (client->socket && client->duty) join_queue(client, poller);
  }
  std::erase_if(clients_, [](const auto& client) { return !client->socket; });
  for (const auto& client : clients_) {
    poller.on_readable(client->socket.get(), [this, client] { hear(client); });
    if (client->bell) poller.on_readable(client->bell->fd(), [this, client] { admit(client); });
  }
  poller.on_readable(listener_.get(), [this] {
    scheduler_.note_activity();
    for (Fd& socket : accept_waiting(listener_.get())) clients_.push_back(std::make_shared<Client>(std::move(socket)));
  });
  if (pages_) pages_->watch(poller);
}

void NamedPoints::hear(const std::shared_ptr<Client>& client) {
  if (!client->socket) return;
  scheduler_.note_activity();
  std::array<char, kLongestGreeting> bytes;
  const ssize_t size = recv(client->socket.get(), bytes.data(), bytes.size(), 0);
  if (size < 0 && errno == EAGAIN) return;
  if (size > 0 && !client->has_arrived) {
    if (!client->seen.call.empty()) return;
    client->greeting.append(bytes.data(), size);
    if (client->greeting.ends_with('\n') || client->greeting.size() > kLongestGreeting) greet(client, client->greeting);
    return;
  }
  // A point that dies of its own injected signal has still happened.
  if (size > 0 || client->was_signalled) scheduler_.done(*client, true);
  if (size > 0) return scheduler_.leave(*client);
  client->socket.close();
  scheduler_.lose(*client);
}

void NamedPoints::greet(const std::shared_ptr<Client>& client, const std::string& line) {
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
  const std::optional<pid_t> thread = thread_meant(process, find_path(message, "thread"));
  if (thread) client->named_thread.emplace(process, *thread);
  client->thread = thread.value_or(kind == nullptr ? peer.pid : 0);
  client->seen = {.pid = process,
                  .process = is_page ? "a page in a browser" : run_.children.command_of(process),
                  .thread = thread.value_or(process) == process ? "" : proc::thread_name(*thread),
                  .call = "point",
                  .data = *name};
  if (seen_.size() < kMostNamesKept) seen_.emplace(*name, client->seen);
  const bool is_ordered = ordered_.contains(*name);
  client->say(is_ordered ? point_protocol::kOrdered : point_protocol::kFree);
  if (kind == nullptr) return admit(client);
  client->duty = *kind == "hold" && !is_ordered ? Client::Duty::kAwaitRelease : Client::Duty::kCount;
}

void NamedPoints::join_queue(const std::shared_ptr<Client>& client, Poller& poller) {
  scheduler_.note_activity();
  // Whoever has the gate's lock may be a tracee that is waiting for us.
  const Gate gate(run_.workspace.state(), client->seen.data, Locking::kTry);
  try {
    if (client->duty == Client::Duty::kCount) {
      gate.pass();
    } else if (std::optional<Bell> bell = gate.queue()) {
      client->bell.emplace(*std::move(bell));
    }
  } catch (const LockIsTaken&) {
    using namespace std::chrono_literals;
    if (poller.is_due(Clock::now() + 200us)) poller.hurry();
    return;
  }
  client->duty.reset();
  if (!client->bell) admit(client);
  poller.hurry();
}

void NamedPoints::admit(const std::shared_ptr<Client>& client) {
  scheduler_.note_activity();
  client->bell.reset();
  if (!client->socket) return;
  const pid_t process = client->seen.pid;
  if (observer_ != nullptr) observer_->on_visit(client->thread != 0 ? client->thread : process, client->seen);
  const auto known = points_.find(client->seen.data);
  if (known == points_.end()) return client->socket.close();
  const auto& [point, selector] = known->second;
  const bool fits =
      counter_.is_armed(point) && counter_.admits(point, process) &&
      selector.matches(Caller{process, client->named_thread ? client->thread : process, client->seen.process});
  if (!fits || !counter_.arrive(std::array{point}, process)) return client->socket.close();
  client->point = point;
  client->has_arrived = true;
  scheduler_.arrive(client);
}

void NamedPoints::conclude(RunRecord& record) const {
  Strings names;
  for (const auto& [name, seen] : seen_) names.push_back(name);
  for (const auto& [name, entry] : points_) {
    PointRecord& point = record.points[entry.first];
    if (const auto like = point.matched ? std::nullopt : nearest(name, names)) point.closest = {seen_.at(*like)};
  }
}

}  // namespace miscue
