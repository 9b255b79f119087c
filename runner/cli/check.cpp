#include <cstdio>

#include "runner/batch/discover.h"
#include "runner/cli/commands.h"

namespace miscue::cli {

int check(const Strings& paths) {
  int status = 0;
  for (const ScenarioFile& file : discover(paths, Purpose::kCheck)) {
    if (file.errors.empty()) {
      print(cat("ok  ", printable(file.path), "\n"));
    } else {
      fputs(file.errors.c_str(), stderr);
      status = 2;
    }
  }
  return status;
}

}  // namespace miscue::cli
