#pragma once

#include "fixture/base/strings.h"
#include "runner/points/code/tokens.h"

/// Finds the functions and the statements of a source text by the shape of its tokens. It is no parser: it need only
/// name places in a text that the language's own compiler accepts, and it never fails on another.
namespace miscue {

/// A function that has a name and a body.
struct Function {
  /// The classes and functions that it stands in, and then its own name.
  Strings path;
  /// The line of its name, or of its first decorator in Python.
  int first_line = 0;
  /// The first token that runs when it is called, and the last of its body.
  size_t entry = 0;
  size_t last = 0;
};

struct LineRange {
  int first = 0;
  int last = 0;
};

/// In the order in which they begin.
std::vector<Function> find_functions(const Tokens& tokens, Language language);

/// The lines of the statement that has this token. For a statement with a body, those of its head.
LineRange statement_around(const Tokens& tokens, size_t token, Language language);

// The parts of `find_functions`.
std::vector<Function> find_python_functions(const Tokens& tokens);
std::vector<Function> find_braced_functions(const Tokens& tokens, Language language);

}  // namespace miscue
