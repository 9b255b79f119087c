#include "runner/record/secrets.h"

#include <re2/re2.h>

#include <algorithm>

namespace miscue {
namespace {

constexpr size_t kShortestSecret = 6;

/// A name that ends in one of these words. "tokens" does not: that is a count.
constexpr std::string_view kSecretName =
    R"((?i:api[_-]?key|access[_-]?key|private[_-]?key|secret[_-]?key|[_-]key|token|secret|password|passwd|credentials?|authorization|cookie))";

}  // namespace

Secrets::Secrets(const Recording& recording) {
  using Kind = Recording::Event::Kind;
  for (const Kind stream : {Kind::kInput, Kind::kOut, Kind::kErr}) find_in(recording.text(stream));
  find_in(join(recording.command, " "));
  const RE2 name(cat(kSecretName, "$"));
  for (const auto& [variable, value] : recording.environment) {
    if (RE2::PartialMatch(variable, name)) values_.push_back(value);
  }
  std::erase_if(values_, [](const std::string& value) { return value.size() < kShortestSecret; });
  std::ranges::sort(values_, std::greater(),
                    [](const std::string& value) { return std::pair(value.size(), std::string_view(value)); });
  values_.erase(std::unique(values_.begin(), values_.end()), values_.end());
}

void Secrets::find_in(const std::string& text) {
  const Strings patterns = {
      // The published prefixes of OpenAI, Anthropic, GitHub, GitLab, Slack, AWS, Google and npm, and a JWT.
      R"(\b((?:sk-|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|AKIA|ASIA|AIza|ya29\.|npm_)[\w-]{16,}))",
      R"(\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",
      R"(\b(?i:bearer) ([\w.~+/=-]{12,}))",
      R"(://[^\s/:@"]+:([^\s/@"]+)@)",
      cat(kSecretName, R"re("\s*:\s*"((?:[^"\\\n]|\\.)+)")re"),
      // In running text, only what has a digit: "token: expired" is a message.
      cat(kSecretName, R"((?:\\?["'])?\s?[=:]\s?(?:\\?["'])?([\w.~+/-]*\d[\w.~+/=-]*))"),
      cat("--[\\w-]*", kSecretName, R"([ =]([\w.~+/][\w.~+/=-]*))"),
  };
  for (const std::string& pattern : patterns) {
    const RE2 regex(pattern, RE2::Latin1);
    re2::StringPiece rest(text);
    for (std::string value; RE2::FindAndConsume(&rest, regex, &value);) values_.push_back(value);
  }
  // A private key comes on many lines, and lines are masked one by one.
  const RE2 block(R"((?s)PRIVATE KEY-----(.*?)-----END)", RE2::Latin1);
  re2::StringPiece rest(text);
  for (std::string key; RE2::FindAndConsume(&rest, block, &key);) {
    for (const std::string_view line : split(key, '\n')) values_.emplace_back(line);
  }
}

std::string Secrets::mask(std::string text) const {
  for (const std::string& value : values_) text = replace_all(text, value, kStandIn);
  return text;
}

bool Secrets::spans(std::string_view text, size_t offset) const {
  return std::ranges::any_of(values_, [&](const std::string& value) {
    const size_t before = std::min(offset, value.size() - 1);
    return contains(text.substr(offset - before, before + value.size() - 1), value);
  });
}

}  // namespace miscue
