#include "runner/points/code/outline.h"

#include <algorithm>

#include "runner/points/code/go_syntax.h"

namespace miscue {
namespace {

/// The first token of the Python statement after the one that begins here.
size_t next_logical_line(const Tokens& tokens, size_t at) {
  do {
    at = tokens.after(at);
  } while (at < tokens.size() && (!tokens.starts_line(at) || tokens[at - 1].is("\\")));
  return std::min(at, tokens.size());
}

/// Bytes from the start of the line, which is how a text that Python accepts orders its blocks.
size_t indentation_of(const Tokens& tokens, size_t at) {
  if (at == 0) return 0;
  const std::string_view gap(tokens[at - 1].text.end(), tokens[at].text.begin());
  return gap.size() - gap.rfind('\n') - 1;
}

/// Whether the expression goes on from the token before, although this one starts a line.
bool continues_statement(const Tokens& tokens, size_t at) {
  return tokens[at].is_any({".", "?", ":", "+", "&", "|"}) ||
         tokens[at - 1].is_any({"=", ".", "?", "+", "-", "*", "&", "|", "=>", "->"});
}

}  // namespace

std::vector<Function> find_python_functions(const Tokens& tokens) {
  struct Block {
    size_t indentation;
    std::string name;
    std::optional<size_t> function;
  };
  std::vector<Function> functions;
  std::vector<Block> blocks;
  int decorated_from = 0;
  for (size_t at = 0, next = 0; at < tokens.size(); at = next) {
    next = next_logical_line(tokens, at);
    const size_t indentation = indentation_of(tokens, at);
    std::erase_if(blocks, [indentation](const Block& block) { return block.indentation >= indentation; });
    const int first_line = decorated_from != 0 ? decorated_from : tokens[at].line;
    decorated_from = tokens[at].is("@") ? first_line : 0;
    const size_t keyword = tokens[at].is("async") ? at + 1 : at;
    if (tokens[keyword].is_any({"def", "class"}))
      blocks.push_back({indentation, std::string(tokens[keyword + 1].text)});
    if (tokens[keyword].is("def")) {
      blocks.back().function = functions.size();
      functions.push_back({names_of(blocks), first_line, keyword});
    }
    for (const Block& block : blocks) {
      if (block.function) functions[*block.function].last = next - 1;
    }
  }
  return functions;
}

std::vector<Function> find_functions(const Tokens& tokens, Language language) {
  if (language == Language::kPython) return find_python_functions(tokens);
  if (language != Language::kGo) return find_braced_functions(tokens, language);
  std::vector<Function> functions;
  for (const GoFunction& one : parse_go(tokens)) {
    if (!one.path.empty())
      functions.push_back({one.path, tokens[one.keyword].line, one.body, tokens[one.body].partner});
  }
  return functions;
}

LineRange statement_around(const Tokens& tokens, size_t token, Language language) {
  if (language == Language::kPython) {
    size_t first = token;
    while (first > 0 && (tokens[first].is_enclosed || !tokens.starts_line(first) || tokens[first - 1].is("\\")))
      --first;
    return {tokens[first].line, tokens[next_logical_line(tokens, first) - 1].last_line};
  }
  size_t at = token;
  do {
    const bool is_value = tokens[at - 1].is_any({"=", "return", ":", "]"});
    at = tokens[at].is("{") && !is_value ? at + 1 : tokens.after(at);
  } while (at < tokens.size() && (!tokens.starts_line(at) || continues_statement(tokens, at)));
  return {tokens[token].line, tokens[std::min(at, tokens.size()) - 1].last_line};
}

}  // namespace miscue
