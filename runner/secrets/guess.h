#pragma once

#include "fixture/base/units.h"

/// What is taken for a secret.
namespace miscue {

/// Shorter values than this would be masked in too many places where they mean something else.
constexpr size_t kShortestSecret = 6;
/// How far to look on each side of a cut. The longest that is looked for is a private key.
constexpr size_t kLongestSecret = 8 * kKiB;

enum class Secrecy : uint8_t {
  kNone,
  /// It is long, and nothing shows that it is harmless.
  kPossible,
  /// Its name says so.
  kSure,
};

Secrecy secrecy_of_variable(const std::string& name, const std::string& value);

/// A key, a token or a password that a text gives away by its form, or by the words in front of it.
struct Telltale {
  std::string_view value;
  /// The value with those words.
  std::string_view whole;
  /// Whether it may as well be an ordinary word, which is then masked only here.
  bool may_be_word = false;
};

std::vector<Telltale> telltales_in(std::string_view text);

/// The first offset from `wanted` on at which the text can be cut without parting a secret from what gives it away.
size_t safe_cut(std::string_view text, size_t wanted);

}  // namespace miscue
