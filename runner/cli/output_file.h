#pragma once

#include <string>

namespace miscue::cli {

/// A file that an option names for output. It is never written over anything but an empty file, or miscue's own
/// unedited output of the same kind.
class OutputFile {
 public:
  /// A template is there to be edited, so it is the user's from the start.
  enum class Kind { kTemplate, kScenario, kAgent, kJunit, kHtml, kMarkdown };

  /// With `force`, it is written over any file.
  OutputFile(std::string path, Kind kind, bool force) : path_(std::move(path)), kind_(kind), force_(force) {}

  /// Whether it is a pipe, a device, or a descriptor of ours such as /dev/stdout. These have nothing to lose.
  [[nodiscard]] bool is_stream() const;

  /// Throws if a file of the user's is there.
  void require_free() const;
  /// Also throws unless it can be written, so that no long work is spent on one that cannot.
  void require_writable() const;

  /// Checks again. A scenario gets a last line with its checksum, which tells later whether it has been edited.
  void write(std::string text) const;

 private:
  std::string path_;
  Kind kind_;
  bool force_;
};

}  // namespace miscue::cli
