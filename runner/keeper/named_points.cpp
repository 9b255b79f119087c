#include "runner/keeper/named_points.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "fixture/base/json.h"
#include "fixture/base/sockets.h"
#include "fixture/journal/visit.h"
#include "runner/keeper/tree.h"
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
  const auto parent = static_cast<pid_t>(parse_integer(proc::field(status, "PPid")).value_or(getpid()));
  const bool is_itself = named == nullptr || ids.empty() || dump(*named) == ids.back();
  return is_itself || parent == getpid() ? peer : parent;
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

  [[nodiscard]] bool is_asleep() const override { return false; }

  void say(char word) const { send(socket.get(), &word, 1, MSG_NOSIGNAL); }

  Fd socket;
  std::string greeting;
  bool has_arrived = false;
  bool was_signalled = false;
};

NamedPoints::NamedPoints(Stage& stage, std::set<std::string> ordered, Tally& tally, Director& director)
    : stage_(stage), ordered_(std::move(ordered)), tally_(tally), director_(director) {
  const std::vector<Point>& points = stage.scenario.points;
  for (PointId id = 0; id < points.size(); ++id) {
    if (!points[id].is_system_call())
      points_.emplace(points[id].name, std::pair(id, Selector(points[id], stage.workspace.lookup())));
  }
  // With no socket to connect to, a hold goes straight to waiting for its release.
  if (points_.empty() && ordered_.empty()) return;
  listener_ = listen_at(stage.workspace.state().keeper_socket());
  fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
}

void NamedPoints::watch(Poller& poller) {
  if (!listener_) return;
  std::erase_if(visitors_, [](const auto& visitor) { return !visitor->socket; });
  for (const auto& visitor : visitors_) poller.on_readable(visitor->socket.get(), [this, visitor] { hear(visitor); });
  poller.on_readable(listener_.get(), [this] { accept_all(); });
}

void NamedPoints::accept_all() {
  while (Fd connection{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    visitors_.push_back(std::make_shared<Visitor>(std::move(connection)));
  }
  if (errno == EMFILE || errno == ENFILE) throw_errno("too many processes wait at named points");
}

void NamedPoints::hear(const std::shared_ptr<Visitor>& visitor) {
  if (!visitor->socket) return;
  std::array<char, kLongestGreeting> bytes;
  const ssize_t size = recv(visitor->socket.get(), bytes.data(), bytes.size(), 0);
  if (size < 0 && errno == EAGAIN) return;
  if (size > 0 && !visitor->has_arrived) {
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
  const pid_t process = process_meant(peer.pid, find_path(message, "pid"));
  visitor->thread = peer.pid;
  visitor->sighting = {.pid = process, .process = stage_.children.command_of(process), .call = "point", .data = *name};
  if (seen_.size() < kMostNamesKept) seen_.emplace(*name, visitor->sighting);
  visitor->say(ordered_.contains(*name) ? point_protocol::kOrdered : point_protocol::kFree);

  const auto known = points_.find(*name);
  if (known == points_.end()) return visitor->socket.close();
  const auto& [point, selector] = known->second;
  const bool fits = tally_.is_armed(point) && tally_.admits(point, process) &&
                    selector.matches(Actor{process, process, visitor->sighting.process});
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
