#include "runner/commands/record/recorder.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <filesystem>

#include "runner/linux/launch.h"
#include "runner/linux/proc.h"
#include "runner/linux/process_tree.h"
#include "runner/scenario/yaml.h"

namespace miscue {
namespace {

using Stream = Recording::Event::Kind;

/// Copies one stream. It writes only what `poll` has promised room for, so a full stream holds up no other.
struct Relay {
  /// Our end of the pipe to the program. It is closed when either side has gone.
  Fd pipe;
  int from;
  int to;
  std::string waiting;

  [[nodiscard]] pollfd wish() const {
    if (!pipe) return {-1};
    return waiting.empty() ? pollfd{from, POLLIN} : pollfd{to, POLLOUT};
  }

  /// Returns the bytes that it read.
  std::string_view fill() {
    waiting.resize(64 * kKiB);
    const ssize_t size = read(from, waiting.data(), waiting.size());
    if (size == 0 || (size < 0 && errno != EAGAIN)) pipe.close();
    waiting.resize(std::max<ssize_t>(size, 0));
    return waiting;
  }

  /// Returns the bytes that it wrote.
  std::string drain() {
    const ssize_t size = write(to, waiting.data(), std::min<size_t>(waiting.size(), PIPE_BUF));
    if (size < 0 && errno != EAGAIN) pipe.close();
    std::string written = waiting.substr(0, std::max<ssize_t>(size, 0));
    waiting.erase(0, written.size());
    return written;
  }
};

Relay relay_from(Fd pipe, int to) {
  const int from = pipe.get();
  return {std::move(pipe), from, to};
}

size_t unread_in(const Fd& pipe) {
  int bytes = 0;
  return ioctl(pipe.get(), FIONREAD, &bytes) == 0 ? bytes : 0;
}

Fd catch_signals() {
  sigset_t signals{};
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  return adopt(signalfd(-1, &signals, SFD_CLOEXEC), "cannot catch signals");
}

class Recorder {
 public:
  explicit Recorder(const Strings& command)
      : recording_{command, std::filesystem::current_path(), inherited_environment()} {
    require_process_listing();
    adopt_orphans();
    Pipe out = make_pipe();
    Pipe err = make_pipe();
    // A CLI does other things when its stdin is a terminal, so a terminal is handed on as it is.
    if (isatty(STDIN_FILENO) == 0) {
      Pipe in = make_pipe();
      const int to = in.write.get();
      input_ = {std::move(in.write), STDIN_FILENO, to};
      its_input_ = std::move(in.read);
    }
    child_ = launch({.args = command,
                     .environment = recording_.environment,
                     .cwd = recording_.cwd,
                     .streams = {its_input_ ? its_input_.get() : STDIN_FILENO, out.write.get(), err.write.get()},
                     .stays_in_group = !its_input_});
    outputs_ = {relay_from(std::move(out.read), STDOUT_FILENO), relay_from(std::move(err.read), STDERR_FILENO)};
  }

  Recording run() {
    const Fd process = open_process(child_.pid);
    while (turn(process.get())) {
    }
    waitpid(child_.pid, &recording_.wait_status, 0);
    end_children([this](pid_t pid) { return std::ranges::count(inherited_, pid) > 0; });
    if (const std::string excuse = read_all(child_.excuse.get()); !excuse.empty()) throw std::runtime_error(excuse);

    // With every writer gone, the pipes come to their end.
    child_.pid = 0;
    input_.pipe.close();
    while ((outputs_[0].pipe || outputs_[1].pipe) && turn(-1)) {
    }
    note_input();
    return std::move(recording_);
  }

 private:
  /// Returns false once `process` has exited or, after that, on a signal.
  bool turn(int process) {
    std::array<pollfd, 5> fds = {outputs_[0].wish(), outputs_[1].wish(), input_.wish(), pollfd{signals_.get(), POLLIN},
                                 pollfd{process, POLLIN}};
    if (poll(fds.data(), fds.size(), -1) < 0 && errno != EINTR) throw_errno("cannot wait");
    // Output first: it came before whatever is passed on below.
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (fds[i].revents == 0) continue;
      if (!outputs_[i].waiting.empty()) {
        outputs_[i].drain();
      } else if (const std::string_view bytes = outputs_[i].fill(); !bytes.empty()) {
        note_input();
        note({i == 0 ? Stream::kOut : Stream::kErr, std::string(bytes)});
      }
    }
    if (fds[2].revents != 0) pass_input();
    return (fds[3].revents == 0 || pass_signal()) && fds[4].revents == 0;
  }

  void pass_input() {
    if (input_.waiting.empty()) {
      input_.fill();
      input_has_ended_ = !input_.pipe;
    } else if ((offered_ += input_.drain()).size() > kLargestFile) {
      note_input();
    }
  }

  bool pass_signal() {
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof signal) < 0 || child_.pid == 0) return false;
    note_input();
    note({.kind = Stream::kSignal, .signal = static_cast<int>(signal.ssi_signo)});
    // A terminal signals a whole group, and that has reached the program already if it is in ours.
    const bool is_from_terminal = signal.ssi_code == SI_KERNEL;
    if (!is_from_terminal || its_input_)
      kill(is_from_terminal ? -child_.pid : child_.pid, static_cast<int>(signal.ssi_signo));
    return true;
  }

  /// Notes what the program has taken from its stdin since the last look.
  void note_input() {
    const size_t taken = its_input_ ? offered_.size() - unread_in(its_input_) : 0;
    if (taken > 0) note({Stream::kInput, offered_.substr(0, taken)});
    offered_.erase(0, taken);
    if (offered_.empty() && std::exchange(input_has_ended_, false)) note({Stream::kInputEnd});
  }

  void note(Recording::Event event) {
    noted_ += event.bytes.size() + 1;
    recording_.is_cut = noted_ > kMostText;
    if (!recording_.is_cut) recording_.events.push_back(std::move(event));
  }

  Recording recording_;
  std::vector<pid_t> inherited_ = proc::descendants(getpid());
  Fd signals_ = catch_signals();
  Launched child_;
  Relay input_{};
  std::array<Relay, 2> outputs_{};
  /// The program's end of its stdin, which tells how much it has not read.
  Fd its_input_;
  std::string offered_;
  bool input_has_ended_ = false;
  size_t noted_ = 0;
};

}  // namespace

Recording record_call(const Strings& command) { return Recorder(command).run(); }

}  // namespace miscue
