#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture/base/posix.h"
#include "runner/batch/log.h"
#include "runner/cli/commands.h"
#include "runner/record/recorder.h"
#include "runner/record/script.h"

namespace miscue::cli {

int record(const Strings& command, const std::string& output) {
  if (command.empty()) throw std::runtime_error("record needs -- COMMAND");
  require_writable(output);

  const Recording recording = record_call(command);
  const Script script = write_script(recording);
  write_all(create_file(output, O_WRONLY | O_TRUNC).get(), script.yaml, output);
  for (const std::string& warning : script.warnings) log::warn(cat(output, ": ", warning));
  if (WIFSIGNALED(recording.wait_status)) die_of(WTERMSIG(recording.wait_status));
  return WEXITSTATUS(recording.wait_status);
}

}  // namespace miscue::cli
