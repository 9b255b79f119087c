#include "runner/run/children.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "fixture/base/scope_exit.h"
#include "fixture/base/shell.h"
#include "runner/linux/proc.h"
#include "runner/log/log.h"
#include "runner/model/phrases.h"

namespace miscue {
namespace {

/// A daemon cuts its ties to its parent and its group, but keeps its environment.
constexpr std::string_view kOwnerVariable = "MISCUE_OWNER";

Pipe output_pipe() {
  Pipe pipe = make_pipe();
  fcntl(pipe.read.get(), F_SETFL, O_NONBLOCK);
  return pipe;
}

}  // namespace

std::string Child::last_words() const {
  // Enough for an error and a short stack.
  constexpr size_t kMost = 1000;
  std::string words = out.tail(kMost) + err.tail(kMost);
  words.erase(words.find_last_not_of('\n') + 1);
  return words.empty() ? "" : ":\n" + words;
}

Children::Children(const Workspace& workspace, Tracer& tracer, bool attached)
    : workspace_(workspace), tracer_(tracer), attached_(attached), no_input_(open_file("/dev/null", O_RDONLY)) {}

std::shared_ptr<const Child> Children::start(const Command& command, const Owner& owner,
                                             const std::vector<const Checks*>& checks, const Fd* input) {
  const auto child = std::make_shared<Child>(Child{.owner = owner});
  for (const Checks* asked : checks) {
    if (asked->out) child->out.watch(*asked->out, workspace_.lookup());
    if (asked->err) child->err.watch(*asked->err, workspace_.lookup());
  }
  const bool is_own = owner == Owner::runner();
  Pipe out = output_pipe();
  Pipe err = output_pipe();
  Launch how{
      .is_shell = command.is_shell_line(),
      .environment = is_own ? workspace_.own_environment() : workspace_.program_environment(),
      .cwd = workspace_.cwd(),
      .streams = {(input != nullptr ? *input : no_input_).get(), out.write.get(), err.write.get()},
  };
  const bool is_attached = attached_ && owner == Owner::program();
  const bool is_relayed = is_attached && !workspace_.surroundings().notices.empty();
  const int shown = is_relayed ? err.write.get() : STDERR_FILENO;
  if (is_attached) how.streams = {STDIN_FILENO, shown, shown};
  how.environment[std::string(kOwnerVariable)] = owner.tag;
  for (const Text& arg : command.args) how.args.push_back(arg.expand(workspace_.lookup()));
  const bool is_traced = tracer_.is_needed() && !is_own && how.args != Strings{proc::kOwnProgram, kStandInCommand};
  if (how.is_shell) {
    how.args = {"/bin/sh", "-c", is_own ? stop_at_failure(command.line) : command.line};
    shell_lines_.insert(proc::one_line(join(how.args, " ")));
  }
  if (log::is_debugging()) log::debug(cat("starting ", shell_words(how.args), is_traced ? ", traced" : ""));
  Tracee launched = is_traced ? launch_traced(std::move(how), tracer_) : Tracee{launch(std::move(how))};
  child->pid = launched.pid;
  entries_.push_back({child, std::move(launched.excuse), {std::move(out.read)}, {std::move(err.read)}, is_relayed});
  return child;
}

std::shared_ptr<const Child> Children::follow(pid_t orphan, const Owner& owner) {
  return entries_.emplace_back(Entry{std::make_shared<Child>(Child{.owner = owner, .pid = orphan})}).child;
}

bool Children::take_output(Stream& stream, Transcript& transcript, bool is_relayed) const {
  if (!stream.pipe) return false;
  std::array<char, 64 * kKiB> buffer;
  const ssize_t size = read(stream.pipe.get(), buffer.data(), buffer.size());
  if (size == 0) stream.pipe.close();
  if (size <= 0) return false;
  std::string_view bytes(buffer.data(), size);
  if (std::exchange(stream.owes_break, false) && bytes.starts_with('\n')) bytes.remove_prefix(1);
  std::string cleaned;
  for (const auto& [notice, replacement] : workspace_.surroundings().notices) {
    // A runtime prints its notice in one write, which a pipe does not split. Only the line break may follow by itself.
    const bool lacks_break = bytes.ends_with(std::string_view(notice).substr(0, notice.size() - 1));
    stream.owes_break = stream.owes_break || lacks_break;
    bytes = cleaned = replace_all(cat(bytes, lacks_break ? "\n" : ""), notice, replacement);
  }
  is_relayed ? write_all(STDERR_FILENO, bytes, "to stderr") : transcript.append(bytes);
  return true;
}

void Children::watch(Poller& poller) {
  std::erase_if(entries_, [](const Entry& entry) { return entry.child->exit && !entry.out.pipe && !entry.err.pipe; });
  // By index, since a callback may start a child and so move the entries.
  for (size_t i = 0; i < entries_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    if (entries_[i].out.pipe)
      poller.on_readable(entries_[i].out.pipe.get(),
                         [this, i] { take_output(entries_[i].out, entries_[i].child->out, false); });
    if (entries_[i].err.pipe)
      poller.on_readable(entries_[i].err.pipe.get(),
                         [this, i] { take_output(entries_[i].err, entries_[i].child->err, entries_[i].is_relayed); });
  }
}

void Children::drain() {
  // A pipe holds at most 1 MiB, unless root says otherwise. Whatever comes beyond that was written after we began.
  constexpr int kMostReads = 32;
  for (Entry& entry : entries_) {
    for (int reads = 0; reads < kMostReads; ++reads) {
      const bool took_out = take_output(entry.out, entry.child->out, false);
      if (!take_output(entry.err, entry.child->err, entry.is_relayed) && !took_out) break;
    }
  }
}

void Children::reap(Poller& poller) {
  // A busy tracee always has more news, and output and deadlines need their turn too.
  constexpr int kMostAtOnce = 64;
  const ScopeExit on_error([this] { statuses_.abandon_round(); });
  for (int taken = 0; taken < kMostAtOnce || !statuses_.is_between_rounds(); ++taken) {
    const auto [id, status] = statuses_.next();
    if (id == 0) return;
    if (tracer_.is_needed()) tracer_.handle(id, status);
    if (WIFSTOPPED(status)) continue;
    const auto entry =
        std::ranges::find_if(entries_, [id = id](const Entry& e) { return e.child->pid == id && !e.child->exit; });
    if (entry == entries_.end()) continue;
    entry->child->exit = exit_code(status);
    const std::string excuse = entry->excuse ? read_all(std::exchange(entry->excuse, {}).get()) : "";
    if (!excuse.empty()) throw std::runtime_error(excuse);
    drain();
  }
  poller.hurry();
}

Owner Children::owner_of(pid_t pid) const {
  while (pid > 1 && pid != getpid()) {
    const pid_t group = getpgid(pid);
    for (const Entry& entry : entries_) {
      if (entry.child->pid == group || (entry.child->pid == pid && !entry.child->exit)) return entry.child->owner;
    }
    const std::string environment = proc::environment(pid);
    for (const std::string_view variable : split(environment, '\0')) {
      if (variable.starts_with(cat(kOwnerVariable, "=")))
        return {std::string(variable.substr(kOwnerVariable.size() + 1))};
    }
    pid = proc::parent(pid);
  }
  return Owner::program();
}

std::string Children::command_of(pid_t pid) const {
  const std::string command = proc::command_line(pid);
  // Until its exec, a child of ours has our own command line.
  return shell_lines_.contains(command) || command == proc::command_line(getpid()) ? "" : command;
}

}  // namespace miscue
