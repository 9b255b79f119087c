#include "runner/evidence/secrets.h"

#include <re2/re2.h>

#include <algorithm>
#include <deque>
#include <utility>

namespace miscue {
namespace {

constexpr size_t kShortestSecret = 6;

/// A name that ends in one of these words. "tokens" does not: that is a count.
constexpr std::string_view kSecretName =
    R"((?i:api[_-]?key|access[_-]?key|private[_-]?key|secret[_-]?key|[_-]key|token|secret|password|passwd|credentials?|authorization|cookie))";

const std::deque<RE2>& secret_patterns() {
  static const std::deque<RE2> compiled = [] {
    std::deque<RE2> all;
    for (const std::string& pattern : Strings{
             // The published prefixes of OpenAI, Anthropic, GitHub, GitLab, Slack, AWS, Google and npm, and a JWT.
             R"(\b((?:sk-|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|AKIA|ASIA|AIza|ya29\.|npm_)[\w-]{16,}))",
             R"(\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",
             R"(\b(?i:bearer) ([\w.~+/=-]{12,}))",
             R"(://[^\s/:@"]+:([^\s/@"]+)@)",
             cat(kSecretName, R"re("\s*:\s*"((?:[^"\\\n]|\\.)+)")re"),
             // In running text, only what has a digit: "token: expired" is a message.
             cat(kSecretName, R"((?:\\?["'])?\s?[=:]\s?(?:\\?["'])?([\w.~+/-]*\d[\w.~+/=-]*))"),
             cat("--[\\w-]*", kSecretName, R"([ =]([\w.~+/][\w.~+/=-]*))"),
         }) {
      all.emplace_back(pattern, RE2::Latin1);
    }
    return all;
  }();
  return compiled;
}

}  // namespace

void Secrets::add_lines(std::string_view value) const {
  for (const std::string_view line : split(value, '\n')) {
    if (line.size() >= kShortestSecret) values_.emplace(line);
  }
}

void Secrets::find_in_variable(const std::string& name, const std::string& value) {
  variables_.emplace_back(name, value);
}

const Secrets::Values& Secrets::values() const {
  for (const auto& [name, value] : std::exchange(variables_, {})) {
    static const RE2 secret_name(cat(kSecretName, "$"));
    if (!RE2::PartialMatch(name, secret_name)) continue;
    add_lines(value);
  }
  return values_;
}

void Secrets::find_in(const std::string& text) {
  for (const RE2& pattern : secret_patterns()) {
    re2::StringPiece rest(text);
    for (std::string value; RE2::FindAndConsume(&rest, pattern, &value);) add_lines(value);
  }
  // A private key comes on many lines, and lines are masked one by one.
  static const RE2 block(R"((?s)PRIVATE KEY-----(.*?)-----END)", RE2::Latin1);
  re2::StringPiece rest(text);
  for (std::string key; RE2::FindAndConsume(&rest, block, &key);) add_lines(key);
}

std::string Secrets::mask(std::string text) const {
  for (const std::string& value : values()) {
    text = replace_all(text, value, kStandIn);
    // What `shorten` has left of one.
    if (!contains(text, value.substr(0, kShortestSecret))) continue;
    for (size_t size = value.size() - 1; size >= kShortestSecret; --size)
      text = replace_all(text, value.substr(0, size) + "...", kStandIn);
  }
  return text;
}

bool Secrets::spans(std::string_view text, size_t offset) const {
  return std::ranges::any_of(values(), [&](const std::string& value) {
    const size_t before = std::min(offset, value.size() - 1);
    return contains(text.substr(offset - before, before + value.size() - 1), value);
  });
}

}  // namespace miscue
