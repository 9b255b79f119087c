#include <optional>

#include "runner/points/code/outline.h"

namespace miscue {
namespace {

/// Finds the functions of JavaScript, TypeScript, Java, C, C++ and Rust. Each is a name, parameters in round brackets,
/// perhaps a result type, and a body; JavaScript also gives a name by assigning a function to it.
class BracedOutline {
 public:
  BracedOutline(const Tokens& tokens, Language language)
      : tokens_(tokens), language_(language), is_script_(language == Language::kJavaScript) {}

  std::vector<Function> find() && {
    for (size_t at = 0; at < tokens_.size(); ++at) {
      while (!scopes_.empty() && scopes_.back().last < at) scopes_.pop_back();
      if (!tokens_[at].is_word() || at < resume_) continue;
      if (const auto assigned = is_script_ ? body_assigned_to(at) : std::nullopt) {
        add_function(at, *assigned);
      } else if (const auto declared = body_declared_by(at)) {
        add_function(at, *declared);
      } else {
        enter_any_class(at);
      }
    }
    return std::move(functions_);
  }

 private:
  struct Scope {
    std::string name;
    size_t last;
  };

  [[nodiscard]] size_t past_generics(size_t at) const {
    // A comparison has the same first token, and must not be followed to the end of the file.
    constexpr size_t kLongest = 200;
    int depth = 0;
    for (size_t next = at; tokens_[at].is("<") && next < at + kLongest && !tokens_[next].is(";");) {
      depth += static_cast<int>(tokens_[next].is("<")) - static_cast<int>(tokens_[next].is(">"));
      next = tokens_.after(next);
      if (depth == 0) return next;
    }
    return at;
  }

  /// Passes a TypeScript annotation such as `: Promise<{a: 1}> | null`, if there is one.
  [[nodiscard]] size_t past_annotation(size_t at) const {
    while (tokens_[at].is_any({":", "|", "&", ".", "is"})) {
      at = past_generics(
          tokens_.after(at + (tokens_[at + 1].is_any({"asserts", "readonly", "keyof", "typeof"}) ? 2 : 1)));
      while (tokens_[at].is("[")) at = tokens_.after(at);
    }
    return at;
  }

  /// Passes what may stand between parameters and a body: `throws`, `const`, a result, `where`, or initialisers.
  [[nodiscard]] size_t past_trailer(size_t at) const {
    if (is_script_) return tokens_[at].is(":") ? past_annotation(at) : at;
    if (!tokens_[at].is_any({"throws", "const", "noexcept", "override", "final", "->", "where", "requires", ":"}))
      return at;
    while (at < tokens_.size() && !tokens_[at].is_any({"{", ";", "="}) && !tokens_[at].closes()) at = tokens_.after(at);
    return at;
  }

  /// The brace of `name(…) {`.
  [[nodiscard]] std::optional<size_t> body_declared_by(size_t name) const {
    const size_t parameters = past_generics(name + 1);
    const bool is_keyword = tokens_[name].is_any({"if", "for", "while", "switch", "catch", "with", "synchronized",
                                                  "try", "function", "return", "await", "match", "constexpr", "in"});
    const bool is_used = tokens_[name - 1].is_any(
        {"new", ".", "@", "extends", "record", "if", "while", "match", "in", "=", "?", "!", "case"});
    if (is_keyword || is_used || !tokens_[parameters].is("(")) return std::nullopt;
    const size_t body = past_trailer(tokens_.after(parameters));
    return tokens_[body].is("{") ? std::optional(body) : std::nullopt;
  }

  /// The first token of the body of `name = (…) => …`, `name: function (…) {` and their kin.
  [[nodiscard]] std::optional<size_t> body_assigned_to(size_t name) const {
    const size_t past_type = tokens_[name + 1].is(":") ? past_annotation(name + 1) : name + 1;
    size_t at = tokens_[past_type].is("=") ? past_type : name + 1;
    if (!tokens_[at].is("=") && !(tokens_[at].is(":") && tokens_[name - 1].is_any({"{", ","}))) return std::nullopt;
    at += tokens_[at + 1].is("async") ? 2 : 1;
    const bool is_arrow = !tokens_[at].is("function");
    while (!is_arrow && (tokens_[at].is_word() || tokens_[at].is("*"))) ++at;
    at = past_generics(at);
    if (!tokens_[at].is("(") && !tokens_[at].is_word()) return std::nullopt;
    at = tokens_[at].is("(") ? past_trailer(tokens_.after(at)) : at + 1;
    return tokens_[at].is(is_arrow ? "=>" : "{") ? std::optional(is_arrow ? at + 1 : at) : std::nullopt;
  }

  /// The last token of the expression that begins here.
  [[nodiscard]] size_t last_of_expression(size_t at) const {
    const int last_line = statement_around(tokens_, at, language_).last;
    while (at < tokens_.size() && tokens_[at].line <= last_line && !tokens_[at].is_any({",", ";"}) &&
           !tokens_[at].closes())
      at = tokens_.after(at);
    return at - 1;
  }

  void add_function(size_t name, size_t body) {
    Function function{names_of(scopes_), tokens_[name].line, body};
    const size_t depth = function.path.size();
    // C++ defines a method outside its class as `Box::put`, and JavaScript as `Box.prototype.put`.
    for (size_t part = name; part == name || (tokens_[part + 1].is_any({"::", "."}) && tokens_[part].is_word());
         part -= 2) {
      if (part == name || !tokens_[part].is_any({"prototype", "this"}))
        function.path.emplace(function.path.begin() + static_cast<ptrdiff_t>(depth), tokens_[part].text);
    }
    function.last = tokens_[body].is("{") ? tokens_[body].partner : last_of_expression(body);
    if (tokens_[body].is("{")) ++function.entry;
    // The functions that JavaScript declares first are hoisted, and nothing runs at their place.
    while (is_script_ && tokens_[function.entry + (tokens_[function.entry].is("async") ? 1 : 0)].is("function")) {
      while (function.entry < function.last && !tokens_[function.entry].is("{"))
        function.entry = tokens_.after(function.entry);
      function.entry = tokens_.after(function.entry);
    }
    scopes_.push_back({function.path.back(), function.last});
    functions_.push_back(std::move(function));
    resume_ = body;
  }

  void enter_any_class(size_t keyword) {
    const bool is_object = is_script_ && tokens_[keyword + 1].is("=") && tokens_[keyword + 2].is("{");
    if (is_object) return scopes_.push_back({std::string(tokens_[keyword].text), tokens_[keyword + 2].partner});
    const bool declares = tokens_[keyword].is_any(
        {"class", "interface", "enum", "record", "struct", "namespace", "impl", "trait", "mod"});
    size_t name = past_generics(keyword + 1);
    if (!declares || tokens_[keyword - 1].is_any({".", "<", ",", "("}) || !tokens_[name].is_word()) return;
    size_t at = name;
    for (; at < tokens_.size() && !tokens_[at].is_any({"{", ";", "="}) && !tokens_[at].closes();
         at = tokens_.after(at)) {
      // In C, `struct box* make(void) {` is a function.
      if (tokens_[at].is("(") && language_ == Language::kNative) return;
      if (tokens_[at].is("for")) name = at + 1;
    }
    if (!tokens_[at].is("{")) return;
    scopes_.push_back({std::string(tokens_[name].text), tokens_[at].partner});
    resume_ = at;
  }

  const Tokens& tokens_;
  Language language_;
  bool is_script_;
  std::vector<Scope> scopes_;
  std::vector<Function> functions_;
  /// The head of a function or a class declares no other.
  size_t resume_ = 0;
};

}  // namespace

std::vector<Function> find_braced_functions(const Tokens& tokens, Language language) {
  return BracedOutline(tokens, language).find();
}

}  // namespace miscue
