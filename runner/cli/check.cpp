#include "runner/batch/discover.h"
#include "runner/cli/commands.h"

namespace miscue::cli {

int check(const Strings& paths, bool list) {
  if (list) {
    for (const ScenarioFile& file : discover(paths, Purpose::kRun)) print(printable(file.path) + "\n");
    return 0;
  }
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
