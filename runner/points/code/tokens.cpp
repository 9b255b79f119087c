#include "runner/points/code/tokens.h"

#include <algorithm>
#include <cctype>

#include "fixture/base/strings.h"

namespace miscue {
namespace {

bool is_word_letter(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return std::isalnum(code) != 0 || letter == '_' || letter == '$' || code > 127;
}

class Lexer {
 public:
  Lexer(std::string_view text, Language language) : text_(text), language_(language) {}

  std::vector<Token> read() && {
    if (text_.starts_with("\xEF\xBB\xBF")) at_ = 3;
    while (at_ < text_.size()) {
      const size_t blank = end_of_blank();
      blank > at_ ? pass_blank(blank) : take_token();
    }
    for (const size_t index : open_) tokens_[index].partner = tokens_.size();
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] bool has(size_t at, std::string_view part) const {
    return at < text_.size() && text_.substr(at).starts_with(part);
  }
  [[nodiscard]] size_t past(std::string_view part, size_t from) const {
    const size_t found = text_.find(part, from);
    return found == std::string::npos ? text_.size() : found + part.size();
  }
  [[nodiscard]] size_t end_of_line(size_t from) const { return std::min(text_.find('\n', from), text_.size()); }

  [[nodiscard]] size_t end_of_blank() const {
    if (std::isspace(static_cast<unsigned char>(text_[at_])) != 0) return at_ + 1;
    if (language_ == Language::kPython) return has(at_, "#") ? end_of_line(at_) : at_;
    if (has(at_, "//") || (at_ == 0 && has(at_, "#!"))) return end_of_line(at_);
    return has(at_, "/*") ? past("*/", at_ + 2) : at_;
  }

  void pass_blank(size_t end) {
    const auto breaks = static_cast<int>(std::ranges::count(text_.substr(at_, end - at_), '\n'));
    if (breaks > 0 && language_ == Language::kGo && ends_go_statement())
      tokens_.push_back({Token::Kind::kSymbol, ";", line_, line_, tokens_.size()});
    line_ += breaks;
    at_ = end;
  }

  /// The rule of the Go specification, under "Semicolons". No other keyword ends a line in a program that compiles.
  [[nodiscard]] bool ends_go_statement() const {
    if (tokens_.empty()) return false;
    const Token& last = tokens_.back();
    return last.kind != Token::Kind::kSymbol || last.closes() || last.is_any({"++", "--"});
  }

  void take_token() {
    Token token{.kind = Token::Kind::kLiteral, .line = line_, .partner = tokens_.size(), .is_enclosed = !open_.empty()};
    size_t end = end_of_literal();
    if (end == at_ && (is_word_letter(text_[at_]) || (language_ == Language::kJavaScript && has(at_, "#")))) {
      const bool is_number = std::isdigit(static_cast<unsigned char>(text_[at_])) != 0;
      token.kind = is_number ? Token::Kind::kLiteral : Token::Kind::kWord;
      for (++end; end < text_.size() && (is_word_letter(text_[end]) || (is_number && text_[end] == '.'));) ++end;
    } else if (end == at_) {
      token.kind = Token::Kind::kSymbol;
      const bool is_pair = is_among({"=>", "->", "::", "<-", "++", "--", "==", "!=", "<=", ":="}, text_.substr(at_, 2));
      end += is_pair ? 2 : 1;
    }
    token.text = text_.substr(at_, end - at_);
    token.last_line = line_ += static_cast<int>(std::ranges::count(token.text, '\n'));
    at_ += token.text.size();
    if (token.opens()) open_.push_back(tokens_.size());
    if (token.closes() && !open_.empty()) {
      token.partner = open_.back();
      tokens_[open_.back()].partner = tokens_.size();
      open_.pop_back();
    }
    tokens_.push_back(token);
  }

  /// `at_` if no string or regex starts here.
  [[nodiscard]] size_t end_of_literal() const {
    const bool is_script = language_ == Language::kJavaScript;
    if (has(at_, "`")) return is_script ? end_of_template(at_, 0) : past("`", at_ + 1);
    if (has(at_, "/")) return is_script && expects_operand() ? end_of_regex() : at_;
    if (language_ == Language::kNative && has(at_, "R\"")) {
      const size_t body = past("(", at_);
      return past(cat(")", text_.substr(at_ + 2, body - at_ - 3), "\""), body);
    }
    if (language_ == Language::kNative && has(at_, "r#\"")) return past("\"#", at_ + 3);
    if (!has(at_, "\"") && !has(at_, "'")) return at_;
    // A lifetime in Rust has no second quote.
    const bool is_lifetime = has(at_, "'") && !has(at_ + 1, "\\") && !has(at_ + 2, "'");
    if (language_ == Language::kNative && is_lifetime) return at_;
    const std::string triple(3, text_[at_]);
    const bool is_block = has(at_, triple) && (language_ == Language::kPython || language_ == Language::kJava);
    return end_of_string(at_, is_block ? triple : triple.substr(2));
  }

  /// A quote that its line does not close is only a symbol, as an apostrophe is in the text of JSX.
  [[nodiscard]] size_t end_of_string(size_t start, const std::string& quote) const {
    const bool may_break = quote.size() > 1 || language_ == Language::kNative;
    for (size_t at = start + quote.size(); at < text_.size() && (may_break || text_[at] != '\n'); ++at) {
      if (has(at, quote)) return at + quote.size();
      if (text_[at] == '\\') at += has(at + 1, "\r\n") ? 2 : 1;
    }
    return start;
  }

  [[nodiscard]] size_t end_of_template(size_t start, int nesting) const {
    // Bounds the recursion.
    constexpr int kDeepest = 32;
    int braces = 0;
    for (size_t at = start + 1; at < text_.size(); ++at) {
      if (text_[at] == '\\') {
        ++at;
      } else if (text_[at] == '`') {
        if (braces == 0 || nesting == kDeepest) return at + 1;
        at = end_of_template(at, nesting + 1) - 1;
      } else if (braces == 0) {
        braces = has(at, "${") ? 1 : 0;
        at += braces;
      } else if (text_[at] == '"' || text_[at] == '\'') {
        at = std::max(end_of_string(at, {text_[at]}), at + 1) - 1;
      } else {
        braces += static_cast<int>(text_[at] == '{') - static_cast<int>(text_[at] == '}');
      }
    }
    return text_.size();
  }

  /// Whether a slash here begins a regex. After "<" or "}" it is mostly part of a tag in JSX.
  [[nodiscard]] bool expects_operand() const {
    if (tokens_.empty()) return true;
    const Token& last = tokens_.back();
    if (last.kind == Token::Kind::kSymbol) return !last.closes() && !last.is_any({"<", "++", "--"});
    return last.is_any({"return", "typeof", "case", "in", "of", "await", "yield", "else"});
  }

  [[nodiscard]] size_t end_of_regex() const {
    bool in_class = false;
    for (size_t at = at_ + 1; at < text_.size() && text_[at] != '\n'; ++at) {
      if (text_[at] == '/' && !in_class) return at + 1;
      in_class = text_[at] == '[' || (in_class && text_[at] != ']');
      if (text_[at] == '\\') ++at;
    }
    return at_;
  }

  std::string_view text_;
  Language language_;
  size_t at_ = 0;
  int line_ = 1;
  std::vector<Token> tokens_;
  std::vector<size_t> open_;
};

}  // namespace

bool Token::is_any(std::initializer_list<std::string_view> wanted) const {
  return std::ranges::count(wanted, text) > 0;
}

Tokens::Tokens(std::string_view text, Language language) : list_(Lexer(text, language).read()) {
  end_.text = text.substr(text.size());
  end_.partner = list_.size();
}

}  // namespace miscue
