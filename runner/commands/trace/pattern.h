#pragma once

#include <unordered_map>

#include "runner/commands/trace/vocabulary.h"
#include "runner/model/glob.h"
#include "runner/model/run_record.h"
#include "runner/points/point.h"

namespace miscue {

/// Picks out operations of a trace, as a selector does in a run. What is empty or `kNone` is left out.
struct Pattern {
  /// `kOther` is a named point, whose name is in `data`.
  Family family = Family::kOther;
  /// A glob, with variables.
  std::string path;
  int port = OperationRecord::kNone;
  int fd = OperationRecord::kNone;
  bool stream = false;
  OpenMode mode = OpenMode::kRead;
  std::string data;
  /// Parts of the command line.
  Strings process;
  std::string thread;

  size_t nth = 1;

  /// The point that matches the same. Only a named one has a name yet.
  [[nodiscard]] Point point() const;
  auto operator<=>(const Pattern&) const = default;  // NOLINT(modernize-use-nullptr): the compiler's own 0.
};

/// Describes an operation that was seen so that another run finds it again, wherever that is checked out: without
/// process ids, the names of temporary folders, or anything else that the vocabulary knows to change.
class PatternMaker {
 public:
  PatternMaker(const RunRecord& record, const Vocabulary& vocabulary);

  /// With `nth` left at 1.
  [[nodiscard]] Pattern describe(const Trace::Op& op) const;

 private:
  [[nodiscard]] std::string lasting_path(const std::string& path) const;
  [[nodiscard]] Strings lasting_command(std::string command) const;

  const RunRecord& record_;
  const Vocabulary& vocabulary_;
  std::string temporary_;
  std::string cwd_;
  /// A long run has few commands and paths, each many times.
  mutable std::unordered_map<Trace::Word, Strings> commands_;
  mutable std::unordered_map<Trace::Word, std::string> paths_;
};

/// Asks of a run's operations whether they fit a pattern, as the keeper would.
class PatternFilter {
 public:
  PatternFilter(Pattern pattern, const RunRecord& record);

  bool fits(const Trace::Op& op);

 private:
  bool fits_path(Trace::Word path);

  Pattern pattern_;
  const Strings& words_;
  std::optional<Glob> glob_;
  std::unordered_map<Trace::Word, bool> known_paths_;
};

}  // namespace miscue
