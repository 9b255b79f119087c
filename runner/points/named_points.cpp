#include "runner/points/named_points.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "fixture/base/json.h"
#include "fixture/base/sockets.h"
#include "fixture/journal/visit.h"
#include "runner/stage/link_doors.h"
#include "runner/stage/tree.h"
#include "runner/trace/block_watch.h"
#include "runner/trace/proc.h"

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

class NamedPoints::Visitor final : public Arrival {
 public:
  explicit Visitor(Fd connection) : socket(std::move(connection)) {}

  bool start(const Inject& inject) override {
    if (inject.signal) {
      for (const Descendant& process : Descendant::find([this](pid_t pid) { return pid == sighting.pid; })) {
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

NamedPoints::NamedPoints(Stage& stage, std::set<std::string> ordered, Tally& tally, Director& director)
    : stage_(stage), ordered_(std::move(ordered)), tally_(tally), director_(director) {
  const std::vector<Point>& points = stage.scenario.points;
  for (PointId id = 0; id < points.size(); ++id) {
    if (points[id].is_named())
      points_.emplace(points[id].name, std::pair(id, Selector(points[id], stage.workspace.lookup())));
  }
  listener_ = listen_at(stage.workspace.state().keeper_socket());
  fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
  if (const std::optional<PageDoor>& door = stage.workspace.page_door())
    pages_.emplace(*door, [this](Fd socket) { visitors_.push_back(std::make_shared<Visitor>(std::move(socket))); });
}

void NamedPoints::watch(Poller& poller) {
  for (const auto& visitor : visitors_) {
    if (visitor->socket && visitor->duty) pass_gate(visitor, poller);
  }
  std::erase_if(visitors_, [](const auto& visitor) { return !visitor->socket; });
  for (const auto& visitor : visitors_) {
    poller.on_readable(visitor->socket.get(), [this, visitor] { hear(visitor); });
    if (visitor->bell) poller.on_readable(visitor->bell->fd(), [this, visitor] { admit(visitor); });
  }
  poller.on_readable(listener_.get(), [this] {
    director_.note_stirring();
    for (Fd& socket : accept_waiting(listener_.get()))
      visitors_.push_back(std::make_shared<Visitor>(std::move(socket)));
  });
  if (pages_) pages_->watch(poller);
}

void NamedPoints::hear(const std::shared_ptr<Visitor>& visitor) {
  if (!visitor->socket) return;
  director_.note_stirring();
  std::array<char, kLongestGreeting> bytes;
  const ssize_t size = recv(visitor->socket.get(), bytes.data(), bytes.size(), 0);
  if (size < 0 && errno == EAGAIN) return;
  if (size > 0 && !visitor->has_arrived) {
    if (!visitor->sighting.call.empty()) return;
    visitor->greeting.append(bytes.data(), size);
    if (visitor->greeting.ends_with('\n') || visitor->greeting.size() > kLongestGreeting)
      greet(visitor, visitor->greeting);
    return;
  }
  // A point that dies of its own injected signal has still happened.
  if (size > 0 || visitor->was_signalled) director_.done(*visitor, true);
  if (size > 0) return director_.leave(*visitor);
  visitor->socket.close();
  director_.lose(*visitor);
}

void NamedPoints::greet(const std::shared_ptr<Visitor>& visitor, const std::string& line) {
  const Json message = parse_json(line);
  const Json* name = find_path(message, "point");
  ucred peer{};
  socklen_t size = sizeof peer;
  if (name == nullptr || !name->is_string() ||
      getsockopt(visitor->socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return visitor->socket.close();
  }
  const bool is_page = peer.pid == getpid();
  const pid_t process = is_page ? 0 : process_meant(peer.pid, find_path(message, "pid"));
  const Json* kind = find_path(message, "kind");
  const std::optional<pid_t> thread = thread_meant(process, find_path(message, "thread"));
  if (thread) visitor->named_thread.emplace(process, *thread);
  visitor->thread = thread.value_or(kind == nullptr ? peer.pid : 0);
  visitor->sighting = {.pid = process,
                       .process = is_page ? "a page in a browser" : stage_.children.command_of(process),
                       .thread = thread.value_or(process) == process ? "" : proc::thread_name(*thread),
                       .call = "point",
                       .data = *name};
  if (seen_.size() < kMostNamesKept) seen_.emplace(*name, visitor->sighting);
  const bool is_ordered = ordered_.contains(*name);
  visitor->say(is_ordered ? point_protocol::kOrdered : point_protocol::kFree);
  if (kind == nullptr) return admit(visitor);
  visitor->duty = *kind == "hold" && !is_ordered ? Visitor::Duty::kAwaitRelease : Visitor::Duty::kCount;
}

void NamedPoints::pass_gate(const std::shared_ptr<Visitor>& visitor, Poller& poller) {
  director_.note_stirring();
  // Whoever has the gate's lock may be a tracee that is waiting for us.
  const Gate gate(stage_.workspace.state(), visitor->sighting.data, Locking::kTry);
  try {
    if (visitor->duty == Visitor::Duty::kCount) {
      gate.pass();
    } else if (std::optional<Bell> bell = gate.queue()) {
      visitor->bell.emplace(*std::move(bell));
    }
  } catch (const LockIsTaken&) {
    using namespace std::chrono_literals;
    if (poller.is_due(Clock::now() + 200us)) poller.hurry();
    return;
  }
  visitor->duty.reset();
  if (!visitor->bell) admit(visitor);
  poller.hurry();
}

void NamedPoints::admit(const std::shared_ptr<Visitor>& visitor) {
  director_.note_stirring();
  visitor->bell.reset();
  if (!visitor->socket) return;
  const pid_t process = visitor->sighting.pid;
  if (observer_ != nullptr) observer_->on_visit(visitor->thread != 0 ? visitor->thread : process, visitor->sighting);
  const auto known = points_.find(visitor->sighting.data);
  if (known == points_.end()) return visitor->socket.close();
  const auto& [point, selector] = known->second;
  const bool fits =
      tally_.is_armed(point) && tally_.admits(point, process) &&
      selector.matches(Actor{process, visitor->named_thread ? visitor->thread : process, visitor->sighting.process});
  if (!fits || !tally_.arrive(std::array{point}, process)) return visitor->socket.close();
  visitor->point = point;
  visitor->has_arrived = true;
  director_.arrive(visitor);
}

void NamedPoints::conclude(RunRecord& record) const {
  Strings names;
  for (const auto& [name, sighting] : seen_) names.push_back(name);
  for (const auto& [name, entry] : points_) {
    PointRecord& point = record.points[entry.first];
    if (const auto like = point.matched ? std::nullopt : nearest(name, names)) point.closest = {seen_.at(*like)};
  }
}

}  // namespace miscue
