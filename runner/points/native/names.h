#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fixture/base/strings.h"
#include "runner/linux/breakpoints/location.h"

/// The names of functions, as a C, C++ or Rust programmer writes them.
namespace miscue {

/// What a symbol is called in its source.
struct SourceName {
  explicit SourceName(std::string_view symbol);

  /// `Box<int>::put(int) const`, `<Counter as Store>::put`, `put`.
  std::string full;
  /// Without parameters.
  std::string path;
  /// Without generic arguments either: `Box::put`, `Counter::put`.
  std::string plain;
  /// The same for all instances of a template or a generic function, but not for overloads.
  std::string identity;
  bool is_rust = false;
  /// A copy that the compiler made of the function, to suit some of its callers.
  bool is_clone = false;
  /// A piece that the compiler split off, at which the function does not begin.
  bool is_fragment = false;
};

/// How well a name fits, from worst to best.
enum class Fit : uint8_t { kNone, kEndButForConst, kEnd, kWholeButForConst, kWhole };

/// The places in one file that fit a point.
struct Locations {
  Fit fit = Fit::kNone;
  std::vector<Location> list;
  /// As in `FileHits`.
  Strings choices;
};

/// The value of `function:`.
class FunctionName {
 public:
  explicit FunctionName(std::string_view text);

  /// False for most symbols that do not fit, at much less than the cost of demangling them.
  [[nodiscard]] bool may_be(std::string_view symbol) const { return contains(symbol, word_); }
  [[nodiscard]] Fit fit(std::string_view symbol, const SourceName& name) const;

  /// The source file that stood in front of it, as in `queue.c:push`. Mostly empty.
  [[nodiscard]] const std::string& file() const { return file_; }
  /// Its last identifier.
  [[nodiscard]] const std::string& word() const { return word_; }

 private:
  std::string file_;
  std::string text_;
  std::string word_;
};

/// What follows the last `::`.
std::string_view last_name(std::string_view path);

}  // namespace miscue
