// Each benchmark times miscue and its peer in turn, in the same loop, so that both meet the same machine. The figures
// to read are the counters: medians, and their ratio or difference.
#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "fixture/base/posix.h"
#include "fixture/base/strings.h"

namespace miscue {
namespace {

/// A scratch folder that is the working folder while it lives.
class Scratch {
 public:
  Scratch() : path_(std::filesystem::temp_directory_path() / "bench-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr || chdir(path_.c_str()) != 0) throw_errno(path_);
    setenv("MISCUE_DIR", (path_ + "/state").c_str(), 1);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  static void write(const std::string& name, const std::string& text) {
    write_all(create_file(name, O_WRONLY | O_TRUNC).get(), text, name);
  }

 private:
  std::string path_;
};

/// Runs a program, which must succeed, and returns how many milliseconds it took.
double time_of(Strings args) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  const Clock::time_point start = Clock::now();
  pid_t pid = 0;
  int status = -1;
  if (posix_spawnp(&pid, args[0].c_str(), &files, nullptr, c_strings(args).data(), environ) == 0)
    waitpid(pid, &status, 0);
  const std::chrono::duration<double, std::milli> took = Clock::now() - start;
  posix_spawn_file_actions_destroy(&files);
  if (status != 0) throw std::runtime_error("failed: " + join(args, " "));
  return took.count();
}

/// The median times of ours and of the peer.
std::pair<double, double> race(benchmark::State& state, const Strings& ours, const Strings& peer) {
  std::array<std::vector<double>, 2> times;
  while (state.KeepRunning()) {
    times[0].push_back(time_of(ours));
    times[1].push_back(time_of(peer));
  }
  for (std::vector<double>& list : times) std::ranges::sort(list);
  const std::pair medians(times[0][times[0].size() / 2], times[1][times[1].size() / 2]);
  state.counters["miscue_ms"] = medians.first;
  state.counters["peer_ms"] = medians.second;
  return medians;
}

double mebibytes_in(const std::string& file) {
  double kibibytes = 0;
  const std::string text = try_read_file(file).value();
  for (const std::string_view line : split(text, '\n')) kibibytes += std::stod(std::string(line));
  return kibibytes / 1024;
}

void agent_call(benchmark::State& state) {
  const Scratch scratch;
  Scratch::write("agent.yaml", "- say: hello\n");
  time_of({MISCUE_PROGRAM, "build", "agent.yaml", "-o", "agent"});
  // Copied, so that both programs come from the same file system and were written in the same way.
  std::filesystem::copy_file(MISCUE_FLOOR, "floor");
  const auto [ours, peer] = race(state, {"./agent"}, {"./floor"});
  state.counters["ratio"] = ours / peer;
  // A child's peak counts what its parent had when it forked, so a small parent must start it.
  time_of({"time", "-f", "%M", "-o", "peak", "./agent"});
  state.counters["peak_MiB"] = mebibytes_in("peak");
}
BENCHMARK(agent_call)->Iterations(3000);

void run_without_points(benchmark::State& state) {
  const Scratch scratch;
  Scratch::write("run.yaml", cat("run: [", quote(MISCUE_FLOOR), "]\n"));
  const auto [ours, peer] = race(state, {MISCUE_PROGRAM, "run", "run.yaml"}, {MISCUE_FLOOR});
  state.counters["added_ms"] = ours - peer;
}
BENCHMARK(run_without_points)->Iterations(500);

void gibibyte_of_output(benchmark::State& state) {
  const Scratch scratch;
  const std::string flood = "yes 'an ordinary line of output' | head -c 1073741824";
  // The check's shell is a child of the keeper, which is a child of the runner.
  Scratch::write("run.yaml", cat("run: ", flood, R"(; echo the end
expect:
  stdout: [the end, {not: {regex: '^error \d+'}}]
  command: |
    runner=$(awk '/^PPid/ {print $2}' /proc/$PPID/status)
    awk '/^VmHWM/ {print $2}' /proc/$PPID/status /proc/$runner/status > peak
)"));
  const auto [ours, peer] =
      race(state, {MISCUE_PROGRAM, "run", "run.yaml"}, {"sh", "-c", flood + " | grep -c '^error [0-9]' || true"});
  state.counters["ratio"] = ours / peer;
  state.counters["peak_MiB"] = mebibytes_in("peak");
}
BENCHMARK(gibibyte_of_output)->Iterations(3);

}  // namespace
}  // namespace miscue

BENCHMARK_MAIN();  // NOLINT: the library's macro.
