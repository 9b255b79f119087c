#include "runner/batch/batch.h"

#include <poll.h>
#include <sys/prctl.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

// Boost 1.81's Process headers use these without including them.
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>
// The order matters, so this line keeps them apart.
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>
#include <list>

#include "fixture/base/scope_exit.h"
#include "runner/linux/proc.h"
#include "runner/linux/process_tree.h"
#include "runner/log/log.h"
#include "runner/run/keeper.h"
#include "runner/run/workspace.h"

namespace miscue {
namespace {

namespace asio = boost::asio;
namespace process = boost::process::v2;
using Socket = asio::local::stream_protocol::socket;

/// This program again, in another role, with a socket to us as its standard output.
struct Helper {
  Helper(asio::io_context& io, const char* role) : socket(io), child(io.get_executor()) {
    Socket theirs(io);
    asio::local::connect_pair(socket, theirs);
    // A later helper that had our end would keep this one from ever seeing it close.
    for (Socket* end : {&socket, &theirs}) fcntl(end->native_handle(), F_SETFD, FD_CLOEXEC);
    // By way of /proc it is this very program, even if the file has since been rebuilt.
    child =
        process::process(io, "/proc/self/exe", Strings{role}, process::process_stdio{{}, theirs.native_handle(), {}});
  }

  Socket socket;
  process::process child;
};

struct Keeper : Helper {
  using Helper::Helper;

  size_t job = 0;
  std::string folder;
  std::string answer;
};

sigset_t stopping_signals() {
  sigset_t signals{};
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  return signals;
}

class Pool {
 public:
  explicit Pool(const Batch& batch) : batch_(batch), signals_(io_, SIGINT, SIGTERM) {
    // Under nohup, a hang-up is ignored on purpose.
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) signals_.add(SIGHUP);
    std::signal(SIGCHLD, SIG_DFL);
  }

  int run() {
    require_process_listing();
    // If a keeper is killed, its run comes to us.
    adopt_orphans();
    signals_.async_wait([this](boost::system::error_code cancelled, int signal) {
      if (cancelled) return;
      stopped_by_ = signal;
      boost::system::error_code ignored;
      for (Keeper& keeper : keepers_) keeper.socket.shutdown(Socket::shutdown_send, ignored);
    });
    while (spinners_.size() < batch_.load) spinners_.emplace_back(io_, kSpinCommand);
    fill();
    if (keepers_.empty()) return 0;
    if (batch_.tick) keep_ticking();
    const sigset_t stopping = stopping_signals();
    sigset_t before{};
    sigprocmask(SIG_UNBLOCK, &stopping, &before);
    const ScopeExit restore([&before] { sigprocmask(SIG_SETMASK, &before, nullptr); });
    io_.run();
    // A signal that came as the last keeper ended must not be lost.
    sigprocmask(SIG_SETMASK, &before, nullptr);
    io_.restart();
    io_.poll();
    return stopped_by_;
  }

  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// On an error, the keepers that are left get to end their runs.
  ~Pool() {
    boost::system::error_code ignored;
    for (Keeper& keeper : keepers_) keeper.socket.close(ignored);
    for (Keeper& keeper : keepers_) keeper.child.wait(ignored);
    for (Helper& spinner : spinners_) spinner.socket.close(ignored);
    for (Helper& spinner : spinners_) spinner.child.wait(ignored);
  }

 private:
  void fill() {
    while (stopped_by_ == 0 && keepers_.size() < batch_.jobs) {
      auto job = batch_.next();
      if (!job) break;
      start(job->first, std::move(job->second));
    }
    if (keepers_.empty()) io_.stop();
  }

  void keep_ticking() {
    clock_.expires_after(std::chrono::seconds(1));
    clock_.async_wait([this](boost::system::error_code) {
      batch_.tick();
      keep_ticking();
    });
  }

  void start(size_t job, Request request) {
    request.folder = unused_run_folder();
    const auto keeper = keepers_.emplace(keepers_.end(), io_, kKeeperCommand);
    keeper->job = job;
    keeper->folder = request.folder;
    log::debug(cat("keeper ", keeper->child.id(), " runs ", request.file, " in ", request.folder));
    // A keeper that dies before it has read this also ends its answer, which is where we notice.
    boost::system::error_code ignored;
    asio::write(keeper->socket, asio::buffer(encode(request)), ignored);
    asio::async_read(keeper->socket, asio::dynamic_buffer(keeper->answer),
                     [this, keeper](boost::system::error_code, size_t) { finish(keeper); });
  }

  void finish(std::list<Keeper>::iterator keeper) {
    boost::system::error_code ignored;
    keeper->child.wait(ignored);
    const int status = exit_code(keeper->child.native_exit_code());
    log::debug(cat("keeper ", keeper->child.id(), " ended with status ", status));
    RunRecord record;
    try {
      record = decode_record(keeper->answer);
    } catch (const std::exception&) {
      record.error = cat("the run's keeper ended with status ", status, " and no result");
      end_children([this](pid_t pid) { return is_spared(pid); });
      remove_folder(keeper->folder);
    }
    const size_t job = keeper->job;
    keepers_.erase(keeper);
    batch_.take(job, std::move(record));
    fill();
  }

  /// A shell that execs us leaves us its own children, and those are none of our business.
  [[nodiscard]] bool is_spared(pid_t pid) const {
    const auto has_id = [pid](const Helper& helper) { return helper.child.id() == pid; };
    if (std::ranges::any_of(keepers_, has_id) || std::ranges::any_of(spinners_, has_id)) return true;
    return getsid(pid) == getsid(0) || std::ranges::count(inherited_, pid) > 0;
  }

  const Batch& batch_;
  std::vector<pid_t> inherited_ = proc::descendants(getpid());
  asio::io_context io_{1};
  asio::signal_set signals_;
  asio::steady_timer clock_{io_};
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
  const sigset_t stopping = stopping_signals();
  sigprocmask(SIG_BLOCK, &stopping, &before_);
}

DeferredSignals::~DeferredSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

int spin() {
  // The scheduler shares processors out by session first, and each keeper has a session of its own.
  setsid();
  prctl(PR_SET_NAME, "spin");
  pollfd runner{STDOUT_FILENO, POLLIN, 0};
  while (poll(&runner, 1, 0) == 0) {
    for (const auto end = Clock::now() + std::chrono::milliseconds(1); Clock::now() < end;) {
    }
  }
  return 0;
}

}  // namespace miscue
