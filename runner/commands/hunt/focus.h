#pragma once

#include <set>

#include "runner/model/steps.h"

namespace miscue {

/// Where a hunt looks first: the places that the output of a failed run names, or those of a scenario.
class Focus {
 public:
  Focus() = default;
  /// For `--like`. It takes a log as a terminal or a CI service has saved it.
  static Focus of_output(std::string_view output);
  /// For the gate, which looks at nothing but what these operations have to do with.
  static Focus on(const std::vector<OperationRecord>& operations);

  [[nodiscard]] bool is_exclusive() const { return is_exclusive_; }
  [[nodiscard]] bool has_code() const { return !lines_.empty(); }
  /// The output of the failure that is looked for, without colours. Empty if any failure will do.
  [[nodiscard]] const std::string& output() const { return output_; }

  /// 3 for a line that it names, 2 for one nearby, 1 for another of such a file, and otherwise 0.
  [[nodiscard]] int interest_in(const SourcePlace& place) const;
  [[nodiscard]] bool names(const OperationRecord& operation) const;

 private:
  std::string output_;
  bool is_exclusive_ = false;
  /// Each with the name of its file, without folders.
  std::set<std::pair<std::string, int>> lines_;
  std::vector<OperationRecord> operations_;
};

}  // namespace miscue
