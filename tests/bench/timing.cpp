#include "tests/bench/timing.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>

namespace miscue::bench {
namespace {

pid_t spawn(Strings& args, const Fd& input, const Fd& output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
  pid_t pid = 0;
  errno = posix_spawnp(&pid, args[0].c_str(), &files, nullptr, c_strings(args).data(), environ);
  if (errno != 0) throw_errno("cannot run " + args[0]);
  posix_spawn_file_actions_destroy(&files);
  return pid;
}

}  // namespace

Scratch::Scratch() : path_(std::filesystem::temp_directory_path() / "bench-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr || chdir(path_.c_str()) != 0) throw_errno(path_);
  setenv("MISCUE_DIR", (path_ + "/state").c_str(), 1);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void Scratch::write(const std::string& name, const std::string& text) {
  write_all(create_file(name, O_WRONLY | O_TRUNC, 0777).get(), text, name);
}

void Scratch::build_agent(const std::string& yaml) {
  write("agent.yaml", yaml);
  run({MISCUE_PROGRAM, "build", "agent.yaml", "-o", "agent"});
}

Companion::Companion(Strings args) : pid_(spawn(args, input_.read, output_.write)) { output_.write.close(); }

Companion::~Companion() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Companion::await_byte() const {
  if (read_all(output_.read.get(), 1).empty()) throw std::runtime_error("a companion has ended");
}

double time_of(const std::function<void()>& work) {
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double run(Strings args) {
  const Fd nothing = open_file("/dev/null", O_RDWR);
  int status = -1;
  const double took = time_of([&] { waitpid(spawn(args, nothing, nothing), &status, 0); });
  if (status != 0) throw std::runtime_error("failed: " + join(args, " "));
  return took;
}

void race(benchmark::State& state, const Contender& ours, const Contender& peer) {
  std::array<std::vector<double>, 2> times;
  while (state.KeepRunning()) {
    times[0].push_back(ours());
    times[1].push_back(peer());
  }
  for (std::vector<double>& list : times) std::ranges::sort(list);
  const size_t middle = times[0].size() / 2;
  state.counters["miscue_ms"] = times[0][middle];
  state.counters["peer_ms"] = times[1][middle];
  state.counters["ratio"] = times[0][middle] / times[1][middle];
}

double mebibytes_in(const std::string& file) {
  double kibibytes = 0;
  const std::string text = try_read_file(file).value();
  for (const std::string_view line : split(text, '\n')) kibibytes += std::stod(std::string(line));
  return kibibytes / 1024;
}

}  // namespace miscue::bench
