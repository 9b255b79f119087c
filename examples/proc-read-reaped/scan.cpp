// Reads the /proc entry of a decoy process while another thread waits to reap it.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace {

/// Returns once the decoy has said that it is ready. It leads a process group of its own.
pid_t start_decoy() {
  std::array<int, 2> output{};
  if (pipe2(output.data(), O_CLOEXEC) != 0) std::abort();
  const pid_t pid = fork();
  if (pid == 0) {
    setpgid(0, 0);
    dup2(output[1], STDOUT_FILENO);
    _exit(execlp("decoy", "decoy", nullptr));
  }
  close(output[1]);
  char ready = 0;
  if (pid < 0 || read(output[0], &ready, 1) != 1) std::abort();
  return pid;
}

/// Zero, or the error.
int read_entry(pid_t pid) {
  const int file = open(("/proc/" + std::to_string(pid) + "/stat").c_str(), O_RDONLY);
  std::array<char, 1024> text{};
  const int error = file < 0 || read(file, text.data(), text.size()) < 0 ? errno : 0;
  close(file);
  return error;
}

}  // namespace

int main() {
  const char* variant = std::getenv("VARIANT");
  const bool fixed = variant != nullptr && std::string(variant) == "fixed";
  const pid_t decoy = start_decoy();
  const std::jthread reaper([decoy] { waitpid(decoy, nullptr, 0); });

  const int error = read_entry(decoy);
  const bool is_gone = error == ENOENT || (fixed && error == ESRCH);
  if (fixed) {
    kill(-decoy, SIGKILL);
  } else if (error == 0) {
    kill(decoy, SIGKILL);
  }
  if (error == 0 || is_gone) return 0;
  errno = error;
  std::perror("cannot read the process table");
  return 1;
}
