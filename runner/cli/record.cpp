#include <sys/wait.h>

#include "runner/cli/commands.h"
#include "runner/cli/output_file.h"
#include "runner/commands/record/recording.h"
#include "runner/log/log.h"
#include "runner/scenario/write.h"

namespace miscue::cli {

int record(const Strings& command, const std::string& output, bool force) {
  if (command.empty()) throw std::runtime_error("record needs -- COMMAND");
  const OutputFile file(output, OutputFile::Kind::kScenario, force);
  file.require_writable();

  const Recording recording = record_call(command);
  const Script script = write_script(recording);
  file.write(cat("# One call of ", printable(base_name(command.front())), ", as it was recorded.\n",
                 write_scenario(script.scenario)));
  for (const std::string& warning : script.warnings) log::warn(cat(output, ": ", warning));
  if (WIFSIGNALED(recording.wait_status)) die_of(WTERMSIG(recording.wait_status));
  return script.is_cut ? exit_status(Result::kError) : WEXITSTATUS(recording.wait_status);
}

}  // namespace miscue::cli
