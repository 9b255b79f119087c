#include "runner/commands/gate/subprocess.h"

#include "fixture/base/units.h"
#include "runner/batch/batch.h"
#include "runner/batch/progress.h"

namespace miscue {

CommandResult run_subprocess(const Strings& args, const std::string& cwd, const Assignments& env,
                             const std::string& purpose) {
  Request request{.file = {.path = purpose, .scenario = {.run = Command::literal(args), .timeout = kLongestWait}},
                  .base = cwd};
  set_variables(request.file.scenario, env);
  Progress progress;
  const auto [record, signal] = run_once(std::move(request), [&] { progress.show(purpose); });
  if (signal != 0) throw Interrupted{signal};
  if (!record.error.empty()) throw std::runtime_error(record.error);
  CommandResult outcome{record.exit};
  for (const Output& output : record.outputs) (output.label == "stdout" ? outcome.out : outcome.err) = output.tail;
  return outcome;
}

}  // namespace miscue
