#include "runner/linux/launch.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "runner/linux/proc.h"

namespace miscue {
namespace {

std::string find_program(const Launch& how) {
  const std::string& name = how.args.front();
  if (contains(name, "/")) return name;
  for (const std::string_view folder : split(how.environment.at("PATH"), ':')) {
    const std::filesystem::path path = std::filesystem::path(how.cwd) / folder / name;
    std::error_code missing;
    if (std::filesystem::is_regular_file(path, missing) && access(path.c_str(), X_OK) == 0) return path;
  }
  throw std::runtime_error(cat("cannot run ", quote(name), ": it is not on PATH"));
}

[[noreturn]] void give_up(const Fd& excuse, const std::string& what, int error) {
  dprintf(excuse.get(), "%s: %s", what.c_str(), strerror(error));
  _exit(127);
}

// The keeper has one thread, so its child may allocate.
[[noreturn]] void become(Launch& how, const std::string& program, const Fd& go, const Fd& excuse) {
  if (!how.stays_in_group) setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  const sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (int fd = 0; fd < std::ssize(how.streams); ++fd) dup2(how.streams[fd], fd);
  if (chdir(how.cwd.c_str()) != 0) give_up(excuse, "cannot work in " + how.cwd, errno);

  Strings variables;
  for (const auto& [name, value] : how.environment) variables.push_back(cat(name, "=", value));
  if (how.tracer != nullptr) {
    if (read_all(go.get(), 1).empty()) _exit(127);
    if (const int error = how.tracer->filter().install()) give_up(excuse, "cannot install a seccomp filter", error);
  }
  execve(program.c_str(), c_strings(how.args).data(), c_strings(variables).data());
  give_up(excuse, "cannot run " + quote(how.args.front()), errno);
}

}  // namespace

Launched launch(Launch how) {
  const std::string program = find_program(how);
  Pipe excuse = make_pipe();
  Pipe go = how.tracer != nullptr ? make_pipe() : Pipe();
  const pid_t pid = fork();
  if (pid < 0) throw_errno("cannot start a process");
  if (pid == 0) {
    go.write.close();
    become(how, program, go.read, excuse.write);
  }
  if (how.tracer != nullptr) {
    how.tracer->seize(pid, how.is_shell ? proc::one_line(join(how.args, " ")) : "");
    write_all(go.write.get(), "!", "to a child");
  }
  return {pid, std::move(excuse.read)};
}

}  // namespace miscue
