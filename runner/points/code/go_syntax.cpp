#include "runner/points/code/go_syntax.h"

#include <algorithm>
#include <deque>

namespace miscue {
namespace {

/// Works through blocks from a queue, so that no text can exhaust the stack.
class GoParser {
 public:
  explicit GoParser(const Tokens& tokens) : tokens_(tokens) {}

  std::vector<GoFunction> parse() && {
    for (size_t at = 0; at < tokens_.size(); ++at)
      at = tokens_[at].is("func") ? read_declaration(at) : read_until(at, {";"});
    for (; !blocks_.empty(); blocks_.pop_front()) read_block(blocks_.front());
    for (GoFunction& function : functions_) {
      std::ranges::sort(function.statements);
      std::ranges::sort(function.lists);
    }
    std::ranges::sort(functions_, {}, &GoFunction::keyword);
    return std::move(functions_);
  }

 private:
  struct Block {
    size_t function;
    size_t brace;
    /// The keyword of the statement that it is the body of.
    size_t owner;
  };

  [[nodiscard]] bool starts_type(size_t at) const {
    return tokens_[at].is_word() || tokens_[at].is_any({"*", "[", "(", "<-"});
  }

  [[nodiscard]] size_t past_type(size_t at) const {
    for (;;) {
      if (tokens_[at].is_any({"*", "[", "<-", "chan", "map"})) {
        at = tokens_.after(at);
      } else if (tokens_[at].is("func") && starts_type(tokens_.after(at + 1))) {
        at = tokens_.after(at + 1);
      } else {
        break;
      }
    }
    if (tokens_[at].is_any({"func", "struct", "interface"})) return tokens_.after(at + 1);
    if (!tokens_[at].is_word()) return tokens_[at].is("(") ? tokens_.after(at) : at;
    at += tokens_[at + 1].is(".") ? 3 : 1;
    return tokens_[at].is("[") ? tokens_.after(at) : at;
  }

  void add_function(Strings path, size_t keyword, size_t body) {
    blocks_.push_back({functions_.size(), body, keyword});
    functions_.push_back({std::move(path), keyword, body});
  }

  size_t read_declaration(size_t keyword) {
    Strings path;
    size_t at = keyword + 1;
    if (tokens_[at].is("(")) {
      size_t type = tokens_[at].partner - 1;
      if (tokens_[type].is("]")) type = tokens_[type].partner - 1;
      path.emplace_back(tokens_[type].text);
      at = tokens_.after(at);
    }
    path.emplace_back(tokens_[at++].text);
    at = tokens_.after(tokens_[at].is("[") ? tokens_.after(at) : at);
    if (starts_type(at)) at = past_type(at);
    if (tokens_[at].is("{")) add_function(std::move(path), keyword, at);
    return tokens_.after(at) - 1;
  }

  [[nodiscard]] bool follows_operand(size_t at) const {
    const Token& before = tokens_[at - 1];
    return before.closes() || (before.kind != Token::Kind::kSymbol &&
                               !before.is_any({"range", "if", "for", "switch", "case", "return", "go", "defer"}));
  }

  /// Reads expressions up to one of `stops` outside all brackets, and notes the function literals in them. A brace
  /// after a type such as `[]int` is a literal's. The grammar allows no other literal in the head of a statement.
  size_t read_until(size_t at, std::initializer_list<std::string_view> stops) {
    for (size_t depth = 0; at < tokens_.size();) {
      const Token& token = tokens_[at];
      if (depth == 0 && (token.is_any(stops) || token.closes())) break;
      const size_t start = at;
      if (token.is_any({"func", "map", "struct", "interface"}) || (token.is("[") && !follows_operand(at))) {
        at = past_type(at);
        if (!tokens_[at].is("{")) continue;
        if (token.is("func")) add_function({}, start, at);
        depth += token.is("func") ? 0 : 1;
        at = token.is("func") ? tokens_.after(at) : at + 1;
      } else {
        depth = depth + (token.opens() ? 1 : 0) - (token.closes() ? 1 : 0);
        ++at;
      }
    }
    return at;
  }

  void read_block(Block block) {
    const size_t end = tokens_[block.brace].partner;
    const bool is_select = tokens_[block.owner].is("select");
    std::vector<GoClause> clauses;
    for (size_t at = block.brace + 1; at < end;) {
      if (tokens_[at].is_any({"case", "default"})) {
        clauses.push_back({at, read_until(at + 1, {":"})});
        at = clauses.back().colon + 1;
      } else {
        at = tokens_[at].is(";") ? at + 1 : std::max(read_statement(block.function, at), at + 1);
      }
    }
    GoFunction& function = functions_[block.function];
    for (const GoClause& clause : clauses) function.lists.push_back(clause.colon);
    if (!is_select && !tokens_[block.owner].is("switch")) function.lists.push_back(block.brace);
    if (tokens_[block.owner].is("for")) function.loop_ends.push_back(end);
    if (is_select) function.selects.push_back({block.owner, std::move(clauses)});
  }

  size_t read_statement(size_t function, size_t at) {
    const bool has_label = tokens_[at].is_word() && tokens_[at + 1].is(":");
    // `break` and `continue` need the label to stay on its statement. `goto` must not jump over what we add.
    if (has_label && !tokens_[at + 2].is_any({"for", "switch", "select"})) return at + 2;
    functions_[function].statements.push_back(at);
    if (has_label) at += 2;
    if (!tokens_[at].is_any({"{", "if", "for", "switch", "select"})) return read_until(at, {";"});
    for (;; ++at) {
      const size_t brace = read_until(at, {"{"});
      if (!tokens_[brace].is("{")) return brace;
      blocks_.push_back({function, brace, at});
      at = tokens_.after(brace);
      if (!tokens_[at].is("else")) return at;
    }
  }

  const Tokens& tokens_;
  std::vector<GoFunction> functions_;
  std::deque<Block> blocks_;
};

}  // namespace

std::vector<GoFunction> parse_go(const Tokens& tokens) { return GoParser(tokens).parse(); }

std::optional<int> cases_of_select(const Tokens& tokens, int line) {
  for (const GoFunction& function : parse_go(tokens)) {
    for (const GoSelect& select : function.selects) {
      if (tokens[select.keyword].line == line) return static_cast<int>(select.clauses.size());
    }
  }
  return std::nullopt;
}

}  // namespace miscue
