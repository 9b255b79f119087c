#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "runner/linux/launch.h"
#include "runner/linux/poller.h"
#include "runner/linux/tracer/tracer.h"
#include "runner/linux/tracer/wait_queue.h"
#include "runner/run/transcript.h"
#include "runner/run/workspace.h"

namespace miscue {

/// The argument that makes `miscue` stand in for a test which is already running. That process is not traced.
constexpr const char* kStandInCommand = "stand-in";

/// Whom a process belongs to: the program, the runner itself, or a service.
struct Owner {
  std::string tag;

  static Owner program() { return {"run"}; }
  static Owner runner() { return {"runner"}; }
  static Owner service(const std::string& name) { return {"service " + name}; }

  bool operator==(const Owner&) const = default;
};

/// A process that the keeper started.
struct Child {
  Owner owner;
  pid_t pid = 0;
  /// As a shell would give it. Nothing while it runs.
  std::optional<int> exit;
  Transcript out;
  Transcript err;

  /// The end of what it printed, for a message.
  [[nodiscard]] std::string last_words() const;
};

/// Starts processes, takes their output, and reaps them and every orphan.
class Children {
 public:
  Children(const Workspace& workspace, Tracer& tracer, bool attached);

  /// The runner's own commands are not traced, do not find the fakes, and stop at the first line that fails. `checks`
  /// are those that will ask about the command's output. Without `input`, its stdin is empty.
  std::shared_ptr<const Child> start(const Command& command, const Owner& owner,
                                     const std::vector<const Checks*>& checks = {}, const Fd* input = nullptr);

  /// From now on also takes the status of this orphan, which has come to the keeper.
  std::shared_ptr<const Child> follow(pid_t orphan, const Owner& owner);

  void watch(Poller& poller);

  /// Takes the news of children and tracees. Throws if a child turns out never to have started.
  void reap(Poller& poller);

  /// Takes all the output that has been written so far.
  void drain();

  /// The owner of any process below the keeper.
  [[nodiscard]] Owner owner_of(pid_t pid) const;

  /// Its command line; empty if it is a shell that the runner started, or a fork of one.
  [[nodiscard]] std::string command_of(pid_t pid) const;

 private:
  struct Stream {
    Fd pipe;
    /// Whether the last read ended in a notice, whose line break is still to come.
    bool owes_break = false;
  };

  struct Entry {
    std::shared_ptr<Child> child;
    Fd excuse;
    Stream out;
    Stream err;
    /// Whether `err` only passes through us, to our own stderr.
    bool is_relayed = false;
  };

  bool take_output(Stream& stream, Transcript& transcript, bool is_relayed) const;

  const Workspace& workspace_;
  Tracer& tracer_;
  WaitQueue statuses_;
  bool attached_;
  Fd no_input_;
  std::vector<Entry> entries_;
  std::set<std::string> shell_lines_;
};

}  // namespace miscue
