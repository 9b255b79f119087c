#include "runner/cli/commands.h"
#include "runner/cli/output_file.h"
#include "runner/model/phrases.h"
#include "runner/scenario/library.h"
#include "runner/scenario/write.h"

namespace miscue::cli {

int init(const InitOptions& options) {
  if (options.list) {
    std::vector<Strings> rows;
    for (const LibraryEntry& entry : library()) rows.push_back({std::string(entry.name), std::string(entry.summary())});
    print(table(rows, ""));
    return 0;
  }
  Subject subject = options.subject;
  if (subject.command.empty()) subject.command = {"./your-test"};
  require_utf8(subject.command);
  const std::string text =
      write_scenario(scenario_around(subject, options.entry)) +
      "# What a correct program does, such as {exit: nonzero} or {stdout: retrying}.\nexpect: {exit: 0}\n";
  if (report_errors(load_scenario(options.output, text))) return 2;
  const OutputFile file(options.output, OutputFile::Kind::kTemplate, options.force);
  file.write(text);
  if (file.is_stream()) return 0;
  print(cat("wrote ", printable(options.output), "; ",
            options.subject.command.empty() ? R"(set "run" and "expect")" : R"(set "expect")",
            ", and give it to \"miscue run\"\n"));
  return 0;
}

}  // namespace miscue::cli
