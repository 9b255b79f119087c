#pragma once

#include <map>
#include <string>
#include <vector>

#include "fixture/base/units.h"
#include "fixture/script/matcher.h"

namespace miscue {

/// A stream of any length, in bounded memory, that can answer the questions that were put before it began.
///
/// It keeps a window. Before the window moves on, every simple matcher looks at it, and what was found stays found.
/// Windows overlap, so only a match longer than the overlap can be lost, and only in a stream longer than the window.
class Transcript {
 public:
  /// With the overlap, each byte is searched one and a third times. The tail is a few screens.
  static constexpr size_t kWindow = 4 * kMiB;
  static constexpr size_t kOverlap = kMiB;
  static constexpr size_t kTail = 8 * kKiB;

  /// `matcher` must outlive this.
  void watch(const Matcher& matcher, const Lookup& lookup);

  void append(std::string_view bytes);

  /// Whether a watched matcher holds for all that has come so far.
  [[nodiscard]] bool matches(const Matcher& matcher) const;

  /// Whether one that does not hold would if some of the texts that it found were not there.
  [[nodiscard]] bool wants_absence(const Matcher& matcher) const;

  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] bool ends_line() const { return window_.ends_with('\n'); }
  /// The last bytes, for a report. Three dots stand for any that came before.
  [[nodiscard]] std::string tail(size_t most = kTail) const;

 private:
  struct Question {
    Matcher bound;
    /// One for each simple matcher.
    std::vector<bool> found;
  };

  void slide(size_t keep);

  std::map<const Matcher*, Question> questions_;
  std::string window_;
  uint64_t size_ = 0;
};

}  // namespace miscue
