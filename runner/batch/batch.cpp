#include "runner/batch/batch.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <list>

#include "fixture/base/sockets.h"
#include "fixture/base/units.h"
#include "runner/linux/launch.h"
#include "runner/linux/poller.h"
#include "runner/linux/proc.h"
#include "runner/linux/process_tree.h"
#include "runner/log/log.h"
#include "runner/run/keeper.h"
#include "runner/run/workspace.h"

namespace miscue {
namespace {

constexpr std::array kStoppingSignals = {SIGINT, SIGTERM, SIGHUP};

/// This program again, in another role, with a socket to us as its standard output.
struct Helper {
  explicit Helper(const char* role) {
    Fd theirs;
    std::tie(socket, theirs) = socket_pair();
    pid = launch({.args = {proc::kOwnProgram, role},
                  .role = Launch::Role::kHelper,
                  .streams = {STDIN_FILENO, theirs.get(), STDERR_FILENO}});
  }

  /// Closing the socket tells it to end. Returns its status.
  int reap() {
    socket.close();
    int status = 0;
    waitpid(pid, &status, 0);
    return exit_code(status);
  }

  Fd socket;
  pid_t pid = 0;
};

struct Keeper : Helper {
  using Helper::Helper;

  size_t job = 0;
  std::string folder;
  std::string answer;
};

class Pool {
 public:
  explicit Pool(const Batch& batch) : batch_(batch) {
    // Under nohup, a hang-up is ignored on purpose. A shell that starts us in the background ignores INT by itself.
    struct sigaction on_hang_up {};
    sigaction(SIGHUP, nullptr, &on_hang_up);
    const bool ignores_hang_up = on_hang_up.sa_handler == SIG_IGN;
    const std::span signals(kStoppingSignals.data(), kStoppingSignals.size() - (ignores_hang_up ? 1 : 0));
    signals_ = catch_signals(signals);
    for (const int signal : signals) std::signal(signal, SIG_DFL);
    std::signal(SIGCHLD, SIG_DFL);
  }

  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// On an error, the keepers that are left get to end their runs.
  ~Pool() {
    for (Keeper& keeper : keepers_) keeper.socket.close();
    std::ranges::for_each(keepers_, &Helper::reap);
    std::ranges::for_each(spinners_, &Helper::reap);
  }

  int run() {
    require_process_listing();
    // If a keeper is killed, its run comes to us.
    adopt_orphans();
    while (spinners_.size() < batch_.load) spinners_.emplace_back(kSpinCommand);
    const auto in_a_second = [] { return Clock::now() + std::chrono::seconds(1); };
    Clock::time_point next_tick = in_a_second();
    for (fill(); !keepers_.empty(); fill()) {
      Poller poller;
      if (batch_.tick && poller.is_due(next_tick)) {
        batch_.tick();
        next_tick = in_a_second();
        continue;
      }
      poller.on_readable(signals_.get(), [this] { stop_if_signalled(); });
      for (auto keeper = keepers_.begin(); keeper != keepers_.end(); ++keeper)
        poller.on_readable(keeper->socket.get(), [this, keeper] { hear(keeper); });
      poller.wait();
    }
    // A signal that came as the last keeper ended must not be lost.
    stop_if_signalled();
    return stopped_by_;
  }

 private:
  void stop_if_signalled() {
    while (const auto signal = take_signal(signals_)) {
      if (stopped_by_ == 0) stopped_by_ = static_cast<int>(signal->ssi_signo);
      for (const Keeper& keeper : keepers_) shutdown(keeper.socket.get(), SHUT_WR);
    }
  }

  void fill() {
    while (stopped_by_ == 0 && keepers_.size() < batch_.jobs) {
      auto job = batch_.next();
      if (!job) break;
      start(job->first, std::move(job->second));
    }
  }

  void start(size_t job, Request request) {
    request.folder = unused_run_folder();
    request.debug = log::is_debugging();
    Keeper& keeper = keepers_.emplace_back(kKeeperCommand);
    keeper.job = job;
    keeper.folder = request.folder;
    log::debug(cat("keeper ", keeper.pid, " runs ", request.file.path, " in ", request.folder));
    // A keeper that dies before it has read this also ends its answer, which is where we notice.
    const std::string bytes = encode(request);
    for (ssize_t sent = 0, more = 0; sent < std::ssize(bytes) && more >= 0; sent += more)
      more = send(keeper.socket.get(), &bytes[sent], bytes.size() - sent, MSG_NOSIGNAL);
  }

  void hear(std::list<Keeper>::iterator keeper) {
    // Large, so that a record with a trace takes few reads.
    std::array<char, 64 * kKiB> bytes;
    const ssize_t size = read(keeper->socket.get(), bytes.data(), bytes.size());
    if (size > 0) return (void)keeper->answer.append(bytes.data(), size);
    const int status = keeper->reap();
    log::debug(cat("keeper ", keeper->pid, " ended with status ", status));
    const Keeper ended = std::move(*keeper);
    keepers_.erase(keeper);
    RunRecord record;
    try {
      record = decode_record(ended.answer);
    } catch (const std::exception&) {
      record.error = cat("the run's keeper ended with status ", status, " and no result");
      end_children([this](pid_t pid) { return is_spared(pid); });
      remove_folder(ended.folder);
    }
    batch_.take(ended.job, std::move(record));
  }

  /// A shell that execs us leaves us its own children, and those are none of our business.
  [[nodiscard]] bool is_spared(pid_t pid) const {
    return std::ranges::count(keepers_, pid, &Helper::pid) > 0 ||
           std::ranges::count(spinners_, pid, &Helper::pid) > 0 || getsid(pid) == getsid(0) ||
           std::ranges::count(inherited_, pid) > 0;
  }

  const Batch& batch_;
  std::vector<pid_t> inherited_ = proc::descendants(getpid());
  DeferredSignals deferred_;
  Fd signals_;
  std::list<Keeper> keepers_;
  std::list<Helper> spinners_;
  int stopped_by_ = 0;
};

}  // namespace

int Batch::run() const { return Pool(*this).run(); }

std::pair<RunRecord, int> run_once(Request request, std::function<void()> tick) {
  std::optional<std::pair<size_t, Request>> job({0, std::move(request)});
  RunRecord record;
  const Batch batch{.next = [&job] { return std::exchange(job, std::nullopt); },
                    .take = [&record](size_t, RunRecord taken) { record = std::move(taken); },
                    .tick = std::move(tick)};
  const int signal = batch.run();
  return {std::move(record), signal};
}

DeferredSignals::DeferredSignals() {
  sigset_t stopping{};
  for (const int signal : kStoppingSignals) sigaddset(&stopping, signal);
  sigprocmask(SIG_BLOCK, &stopping, &before_);
}

DeferredSignals::~DeferredSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

int spin() {
  // The scheduler shares processors out by session first, and each keeper has a session of its own.
  setsid();
  prctl(PR_SET_NAME, "spin");
  while (await_ready(STDOUT_FILENO, POLLIN, Clock::now()) == 0) {
    for (const auto end = Clock::now() + std::chrono::milliseconds(1); Clock::now() < end;) {
    }
  }
  return 0;
}

}  // namespace miscue
