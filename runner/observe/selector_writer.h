#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "runner/observe/vocabulary.h"
#include "runner/trace/glob.h"
#include "runner/verdict/record.h"

namespace miscue {

/// A selector, as data. What is empty or `kNone` is left out.
struct Description {
  /// `kOther` is a named point, whose name is in `data`.
  Family family = Family::kOther;
  /// A glob, with variables.
  std::string path;
  int port = Sighting::kNone;
  int fd = Sighting::kNone;
  bool stream = false;
  OpenMode mode = OpenMode::kRead;
  std::string data;
  /// Parts of the command line.
  Strings process;
  std::string thread;

  size_t nth = 1;

  /// As YAML, without the braces.
  [[nodiscard]] std::string filters() const;

  bool operator==(const Description&) const = default;
};

/// Describes an operation that was seen so that another run finds it again, wherever that is checked out: without
/// process ids, the names of temporary folders, or anything else that the vocabulary knows to change.
class SelectorWriter {
 public:
  using Op = Observation::Op;

  SelectorWriter(const RunRecord& record, const Vocabulary& vocabulary);

  /// With `nth` left at 1.
  [[nodiscard]] Description describe(const Op& op) const;

  [[nodiscard]] std::string lasting_path(const std::string& path) const;
  [[nodiscard]] Strings lasting_command(std::string command) const;

 private:
  const RunRecord& record_;
  const Vocabulary& vocabulary_;
  std::string temporary_;
  std::string cwd_;
  /// A long run has few commands and paths, each many times.
  mutable std::unordered_map<Observation::Word, Strings> commands_;
  mutable std::unordered_map<Observation::Word, std::string> paths_;
};

/// Asks of a run's operations whether they fit a description, as the keeper would.
class Sieve {
 public:
  Sieve(Description description, const RunRecord& record);

  bool fits(const Observation::Op& op);

 private:
  bool fits_path(Observation::Word path);

  Description description_;
  const Strings& words_;
  std::optional<Glob> glob_;
  std::unordered_map<Observation::Word, bool> known_paths_;
};

}  // namespace miscue
