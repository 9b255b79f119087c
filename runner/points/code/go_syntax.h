#pragma once

#include <optional>

#include "fixture/base/strings.h"
#include "runner/points/code/tokens.h"

/// As much of Go's grammar as it takes to put a statement in front of another. All numbers are indexes of tokens.
namespace miscue {

/// One `case` or the `default` of a `select`.
struct GoClause {
  size_t keyword = 0;
  size_t colon = 0;
};

struct GoSelect {
  size_t keyword = 0;
  std::vector<GoClause> clauses;
};

/// A declaration with a body, or a function literal. What lies in the literals inside it is not its own.
struct GoFunction {
  /// The receiver's type, if any, and the name. Empty for a literal.
  Strings path;
  size_t keyword = 0;
  /// The opening brace.
  size_t body = 0;
  /// The first token of each statement. For a loop, `switch` or `select` with a label, that is the label.
  std::vector<size_t> statements;
  /// The brace or the colon at which each list of statements begins.
  std::vector<size_t> lists;
  /// The closing brace of each loop.
  std::vector<size_t> loop_ends;
  std::vector<GoSelect> selects;
};

std::vector<GoFunction> parse_go(const Tokens& tokens);

/// How many clauses the `select` has that begins on this line, if one does.
std::optional<int> cases_of_select(const Tokens& tokens, int line);

}  // namespace miscue
