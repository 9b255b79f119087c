#pragma once

#include <map>
#include <memory>
#include <unordered_set>

#include "fixture/base/strings.h"

namespace re2 {
class RE2;
}

namespace miscue {

/// Values that may be keys, tokens or passwords, and the one place where they are masked. One that is found anywhere is
/// masked everywhere.
///
/// A text may have been cut or encoded on its way here, by miscue or by the program, and that must not let a part
/// through. So a value is also known when it is escaped or in base64, and by what is left of it beside the three dots
/// that mark each of our cuts. One that is sure to be a secret is known by any twelve bytes.
class Secrets {
 public:
  static constexpr std::string_view kStandIn = "REDACTED";

  /// Those among the variables of this process.
  static Secrets of_environment();

  void find_in(std::string_view text);
  void find_in_variable(const std::string& name, const std::string& value);
  /// For lines of a scenario that could not be read: takes each `NAME: value` for a variable.
  void find_in_settings(const std::string& text);

  struct Part {
    size_t from;
    size_t to;
  };
  /// The parts of the text that are to be masked, in order and apart.
  [[nodiscard]] std::vector<Part> parts_of(std::string_view text) const;

  [[nodiscard]] std::string mask(std::string_view text, std::string_view stand_in = kStandIn) const;

  /// Masks all the texts of one document, also with the secrets that any of them gives away.
  void mask_all(const std::vector<std::string*>& texts) const;

  /// Whether a cut at this offset would leave part of one on each side.
  [[nodiscard]] bool spans(std::string_view text, size_t offset) const;

 private:
  struct Value {
    /// As it is, escaped, and in base64.
    Strings forms;
    /// How many of those come before the ones in base64.
    size_t plain_forms = 0;
    /// Its longest run of letters and digits, which no escape changes.
    std::string core;
    /// Made when a text first has the core. Null until then, and if there is nothing in the value to escape.
    mutable std::shared_ptr<const re2::RE2> escaped;
  };

  void add(std::string_view value, bool is_sure) const;
  void add_line(std::string_view line, bool is_sure) const;
  void look_at_variables() const;
  static void find_whole(const Value& value, std::string_view text, std::vector<Part>& parts);
  static void find_at_cuts(const Value& value, std::string_view text, const std::vector<size_t>& marks,
                           std::vector<Part>& parts);

  /// Looked at only when something is to be masked, which a run that passes has not.
  mutable std::vector<std::pair<std::string, std::string>> variables_;
  mutable std::map<std::string, Value, std::less<>> values_;
  /// The hashes of all the pieces by which a value is known.
  mutable std::unordered_set<size_t> pieces_;
};

/// Switches `log::debug` on, with these secrets and any that a message gives away masked in it.
void start_debugging(Secrets secrets);

}  // namespace miscue
