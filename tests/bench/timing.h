#pragma once

#include <benchmark/benchmark.h>

#include "fixture/base/posix.h"
#include "fixture/base/strings.h"

/// Each benchmark times miscue and its peer in turn, in the same loop, so that both meet the same machine. The figures
/// to read are the counters: medians, and their ratio or difference.
namespace miscue::bench {

/// A scratch folder that is the working folder, and has `$MISCUE_DIR` in it, while it lives.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  /// The file is executable.
  static void write(const std::string& name, const std::string& text);
  /// Makes `./agent`.
  static void build_agent(const std::string& yaml);

 private:
  std::string path_;
};

/// A program that runs beside the benchmark, with pipes for its stdin and stdout. It is killed at the end.
class Companion {
 public:
  explicit Companion(Strings args);
  Companion(const Companion&) = delete;
  Companion& operator=(const Companion&) = delete;
  ~Companion();

  void send(std::string_view bytes) const { write_all(input_.write.get(), bytes, "to a companion"); }
  void await_byte() const;

 private:
  Pipe input_ = make_pipe();
  Pipe output_ = make_pipe();
  pid_t pid_ = 0;
};

/// Does some work, and returns how many milliseconds it took.
using Contender = std::function<double()>;

double time_of(const std::function<void()>& work);
/// Runs a program, which must succeed.
double run(Strings args);
inline Contender program(const Strings& args) {
  return [args] { return run(args); };
}
inline Contender shell(const std::string& line) { return program({"sh", "-c", line}); }

/// Sets the counters `miscue_ms`, `peer_ms` and `ratio`.
void race(benchmark::State& state, const Contender& ours, const Contender& peer);

/// The sum of the lines of a file, each a number of KiB.
double mebibytes_in(const std::string& file);

/// For a scenario's `expect`: writes the peak memory of the keeper and of the runner to the file `peak`.
constexpr std::string_view kNotePeak = R"(  command: |
    runner=$(awk '/^PPid/ {print $2}' /proc/$PPID/status)
    awk '/^VmHWM/ {print $2}' /proc/$PPID/status /proc/$runner/status > peak
)";

}  // namespace miscue::bench
