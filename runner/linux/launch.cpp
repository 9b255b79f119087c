#include "runner/linux/launch.h"

#include <sys/prctl.h>

#include <csignal>
#include <filesystem>
// Boost 1.81's Process headers use these without including them.
#include <boost/asio/io_context.hpp>
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>
// The order matters, so this line keeps them apart.
#include <boost/process/v2/process.hpp>

#include "runner/linux/proc.h"
#include "runner/linux/tracer/tracer.h"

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

Strings variables_of(const Launch& how) {
  Strings variables;
  for (const auto& [name, value] : how.environment) variables.push_back(cat(name, "=", value));
  return variables;
}

/// What the new process does before its `exec`. Returns false if it cannot go to its folder.
bool settle_in(const Launch& how) {
  if (how.role == Launch::Role::kCommand) setpgid(0, 0);
  if (how.role != Launch::Role::kHelper) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  }
  const sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (int fd = 0; fd < std::ssize(how.streams); ++fd) dup2(how.streams[fd], fd);
  return how.cwd == "." || chdir(how.cwd.c_str()) == 0;
}

/// Why the process could not start, from the errno of `settle_in` or of `exec`.
std::string excuse_for(const Launch& how, int error) {
  const bool has_folder = access((how.cwd + "/.").c_str(), X_OK) == 0;
  return cat(has_folder ? "cannot run " + quote(how.args.front()) : "cannot work in " + how.cwd, ": ", strerror(error));
}

/// The hooks of Boost.Process, which run in the new process.
struct SettleIn {
  const Launch& how;

  boost::system::error_code on_exec_setup(auto&&... /*unused*/) const {
    return {settle_in(how) ? 0 : errno, boost::system::system_category()};
  }
  /// The launcher would go on to `exit`, which runs the parent's clean-up.
  static void on_exec_error(auto&&... /*unused*/) { _exit(127); }
};

}  // namespace

pid_t launch(Launch how) {
  const std::string program = find_program(how);
  Strings variables = variables_of(how);
  const std::vector<char*> environment = c_strings(variables);
  std::vector<char*> args = c_strings(how.args);
  boost::process::v2::posix::default_launcher launcher;
  launcher.env = environment.data();
  if (how.inherits_descriptors) launcher.fd_whitelist = proc::numbers_in(getpid(), "fd");
  boost::asio::io_context never_run(1);
  boost::system::error_code error;
  auto process =
      launcher(never_run.get_executor(), error, program, const_cast<const char**>(args.data()), SettleIn{how});
  if (error) throw std::runtime_error(excuse_for(how, error.value()));
  // Its handle would call `waitpid`, and take the news that the caller's own loop waits for.
  process.detach();
  return launcher.pid;
}

Tracee launch_traced(Launch how, Tracer& tracer) {
  const std::string program = find_program(how);
  const Filter& filter = tracer.filter();
  Strings variables = variables_of(how);
  Pipe excuse = make_pipe();
  Pipe go = make_pipe();
  const pid_t pid = fork();
  if (pid < 0) throw_errno("cannot start a process");
  if (pid > 0) {
    tracer.seize(pid, how.is_shell ? proc::one_line(join(how.args, " ")) : "");
    write_all(go.write.get(), "!", "to a child");
    return {pid, std::move(excuse.read)};
  }
  // The keeper has one thread, so its child may allocate.
  go.write.close();
  int refusal = 0;
  if (settle_in(how) && !read_all(go.read.get(), 1).empty() && (refusal = filter.install()) == 0)
    execve(program.c_str(), c_strings(how.args).data(), c_strings(variables).data());
  const std::string why =
      refusal != 0 ? cat("cannot install a seccomp filter: ", strerror(refusal)) : excuse_for(how, errno);
  dprintf(excuse.write.get(), "%s", why.c_str());
  _exit(127);
}

}  // namespace miscue
