#pragma once

#include <string>
#include <vector>

#include "runner/model/run_record.h"

namespace miscue {

/// Puts what a run saw into few words, and in words that are the same from run to run.
class Phrases {
 public:
  explicit Phrases(const RunRecord& record) : record_(record) {}

  /// With the run's folders named by their variables.
  [[nodiscard]] std::string text(std::string text) const;

  /// `python3 worker.py a`, with the thread's name if it is not the main one.
  [[nodiscard]] std::string process(const std::string& command, const std::string& thread = {}) const;

  /// `stat $MISCUE_TMP/job.owner = ENOENT`
  [[nodiscard]] std::string operation(const OperationRecord& seen) const;

 private:
  const RunRecord& record_;
};

/// Lays rows out in columns. A row's last cell may be of any width.
std::string table(const std::vector<Strings>& rows, std::string_view indent);

/// The words as a shell would read them back.
std::string shell_words(const Strings& words);

/// Each line of a program's output, indented and safe to show.
std::string indented(std::string_view text, std::string_view indent);

}  // namespace miscue
