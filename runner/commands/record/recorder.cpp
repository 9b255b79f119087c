#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <filesystem>
#include <set>
#include <utility>

#include "runner/commands/record/recording.h"
#include "runner/linux/launch.h"
#include "runner/linux/poller.h"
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

  void watch(Poller& poller, std::function<void()> on_ready) const {
    if (pipe) poller.on_ready(waiting.empty() ? from : to, waiting.empty() ? POLLIN : POLLOUT, std::move(on_ready));
  }

  /// Returns the bytes that it read.
  std::string_view fill() {
    // All that a pipe holds by default.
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

class Recorder {
 public:
  explicit Recorder(const Strings& command)
      : recording_{command, std::filesystem::current_path(), inherited_environment()} {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);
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
                     .role = its_input_ ? Launch::Role::kCommand : Launch::Role::kCommandAtTerminal,
                     .environment = recording_.environment,
                     .cwd = recording_.cwd,
                     .streams = {its_input_ ? its_input_.get() : STDIN_FILENO, out.write.get(), err.write.get()},
                     .inherits_descriptors = true});
    outputs_ = {relay_from(std::move(out.read), STDOUT_FILENO), relay_from(std::move(err.read), STDERR_FILENO)};
  }

  Recording run() {
    const Fd process = open_process(child_);
    while (turn(process.get())) {
    }
    waitpid(child_, &recording_.wait_status, 0);
    end_children([this](pid_t pid) { return std::ranges::count(inherited_, pid) > 0; });

    // With every writer gone, the pipes come to their end.
    child_ = 0;
    input_.pipe.close();
    while ((outputs_[0].pipe || outputs_[1].pipe) && turn(-1)) {
    }
    note_input();
    return std::move(recording_);
  }

 private:
  /// Returns false once `process` has exited or, after that, on a signal.
  bool turn(int process) {
    bool goes_on = true;
    Poller poller;
    // Output first: it came before whatever is passed on below.
    outputs_[0].watch(poller, [this] { pass_output(outputs_[0], Stream::kOut); });
    outputs_[1].watch(poller, [this] { pass_output(outputs_[1], Stream::kErr); });
    input_.watch(poller, [this] { pass_input(); });
    poller.on_readable(signals_.get(), [&] { goes_on = pass_signal(); });
    poller.on_readable(process, [&goes_on] { goes_on = false; });
    poller.wait();
    return goes_on;
  }

  void pass_output(Relay& output, Stream stream) {
    if (!output.waiting.empty()) {
      output.drain();
    } else if (const std::string_view bytes = output.fill(); !bytes.empty()) {
      note_input();
      note({stream, std::string(bytes)});
    }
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
    const auto signal = take_signal(signals_);
    if (!signal || child_ == 0) return false;
    const bool is_from_terminal = signal->ssi_code == SI_KERNEL;
    if (is_from_terminal) from_terminal_.insert(signal->ssi_signo);
    // A launcher, such as that of the npm package, gets the terminal's signal too, and passes it on.
    if (!is_from_terminal && from_terminal_.contains(signal->ssi_signo) && std::cmp_equal(signal->ssi_pid, getppid()))
      return true;
    note_input();
    note({.kind = Stream::kSignal, .signal = static_cast<int>(signal->ssi_signo)});
    // A terminal signals a whole group, and that has reached the program already if it is in ours.
    if (!is_from_terminal || its_input_) kill(is_from_terminal ? -child_ : child_, static_cast<int>(signal->ssi_signo));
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
  Fd signals_ = catch_signals(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2});
  std::set<uint32_t> from_terminal_;
  pid_t child_ = 0;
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
