#include "runner/batch/discover.h"
#include "runner/cli/commands.h"

namespace miscue::cli {

int check(const Strings& paths) {
  int status = 0;
  for (const ScenarioFile& file : discover(paths, Purpose::kCheck)) {
    if (report_errors(file)) {
      status = 2;
    } else {
      print(cat("ok  ", printable(file.path), "\n"));
    }
  }
  return status;
}

}  // namespace miscue::cli
