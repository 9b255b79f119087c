#include "runner/run/keeper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "fixture/base/units.h"
#include "runner/linux/launch.h"
#include "runner/linux/process_tree.h"
#include "runner/run/run.h"
#include "runner/run/workspace.h"
#include "runner/scenario/scenario.h"

namespace miscue {
namespace {

constexpr int kRunner = STDOUT_FILENO;

/// Not a `std::exception`, so that nothing on the way takes it for an error of its own.
struct CalledOff {
  int signal = 0;
};

Fd take_over_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  return catch_signals(std::array{SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT});
}

void prepare_and_play(const Request& request, const Fd& signals, RunRecord& record) {
  if (!request.file.errors.empty()) throw std::runtime_error(request.file.errors);
  if (request.debug) start_debugging(secrets_of(request.file.scenario));
  // Before anything binds a port.
  if (request.file.scenario.isolates_network) isolate_network();
  adopt_orphans();
  const auto alarms = [&signals](Poller& poller) {
    poller.on_readable(kRunner, [] { throw CalledOff(); });
    poller.on_readable(signals.get(), [&signals] {
      const auto signal = take_signal(signals);
      if (signal && signal->ssi_signo != SIGCHLD) throw CalledOff{static_cast<int>(signal->ssi_signo)};
    });
  };
  play(request, alarms, record);
}

}  // namespace

int keep() {
  setsid();
  prctl(PR_SET_NAME, "keeper");
  // What the runner inherited must not reach the run, where it could keep a caller's pipe or lock alive.
  closefrom(STDERR_FILENO + 1);
  const Fd signals = take_over_signals();
  const Request request = read_request(kRunner);

  RunRecord record;
  try {
    prepare_and_play(request, signals, record);
  } catch (const CalledOff& stop) {
    record.interrupted = stop.signal == 0;
    record.error = stop.signal == 0 ? "interrupted" : "the run's keeper got SIG" + signal_name(stop.signal);
  } catch (const std::exception& error) {
    record.error = error.what();
  }
  for (const std::string& survivor : end_children()) record.warnings.push_back("could not kill " + survivor);
  if (std::string trouble = remove_folder(request.folder); !trouble.empty())
    record.warnings.push_back(std::move(trouble));
  try {
    write_all(kRunner, encode(record), "to the runner");
  } catch (const std::system_error&) {
    // The runner has gone, and all that mattered is done.
  }
  return 0;
}

}  // namespace miscue
