#include "runner/secrets/guess.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "fixture/base/secret_names.h"

namespace miscue {
namespace {

/// Generated keys and passwords are at least this long, and most settings are shorter.
constexpr size_t kShortestLongValue = 12;

/// In a text: a name that ends in one of these words. "tokens" does not: that is a count.
constexpr std::string_view kSecretName =
    R"((?i:api[_-]?key|access[_-]?key|private[_-]?key|secret[_-]?key|[_-]key|token|secret|password|passwd|passphrase|credentials?|authorization|cookie))";

constexpr std::string_view kPasswordName = R"((?i:password|passwd|passphrase|secret|api[_-]?key))";

struct TelltalePattern {
  TelltalePattern(const std::string& regex, bool fits_words = false)
      : regex(regex, RE2::Latin1), fits_words(fits_words) {}

  /// Its first group is the secret. Three dots are where `shorten` has cut one.
  RE2 regex;
  /// Whether it also fits messages and settings, as in "password: required" or {"sort_key": "name"}.
  bool fits_words;
};

std::span<const TelltalePattern> telltale_patterns() {
  static const TelltalePattern patterns[] = {
      // The published prefixes of OpenAI, Anthropic, GitHub, GitLab, Slack, AWS, Google and npm, and a JWT.
      {R"(\b((?:sk-|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|AKIA|ASIA|AIza|ya29\.|npm_)(?:[\w-]{16,}|[\w-]{3,}\.\.\.)))"},
      {R"(\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))"},
      {R"(\b(?i:bearer) ([\w.~+/=-]{12,}|[\w.~+/=-]{3,}\.\.\.))", true},
      {R"((?i:authorization)\\*["']?\s?[=:]\s?\\*["']?(?:[A-Za-z]+ )?([\w.~+/=-]+))", true},
      {R"((?m)\b(?i:cookie): ([^\r\n"\\]*=[^\r\n"\\]*))"},
      // A URL's password, and a token that stands for its user.
      {R"(://[^\s/:@"]*:([^\s/"]+)@)"},
      {R"(://([\w.~%-]{12,})(?::[^\s/"]*)?@)"},
      {cat(kSecretName, R"re("\s*:\s*"((?:[^"\\\n]|\\.)+))re"), true},
      // In running text, mostly only what has a digit: "token: expired" is a message.
      {cat(kSecretName, R"((?:\\?["'])?\s?[=:]\s?(?:\\?["'])?([\w.~+/-]*\d[\w.~+/=-]*))")},
      {cat("(?:", kPasswordName, R"(\\?["']?\s?[=:]\s?\\?["']|)", kPasswordName, R"(=)([^\s"'&;,\\$]+))")},
      {R"((?i:password: |token=)([\w.~+/=!@#%^*-]+))", true},
      // A variable as a shell or a scenario sets it.
      {R"(\b[A-Z][A-Z0-9_]*(?:PASS|PASSWORD|_PWD|_PAT|KEY|TOKEN|SECRET|_AUTH)(?:=|: )["']?([^\s"'/$,;\\}][^\s"',;\\}]*))",
       true},
      {cat("--[\\w-]*", kSecretName, R"([ =]\\?["']?([\w.~+/][\w.~+/=-]*))")},
      {R"((?s)PRIVATE KEY-----(.*?)(?:-----END|\.\.\.))"},
  };
  return patterns;
}

/// A key in base64 may start with a slash too, but then no such folder is there.
bool is_path(std::string_view value) {
  if (value.starts_with("./") || value.starts_with("../") || value.starts_with("~/")) return true;
  const std::string first(value.starts_with('/') ? value.substr(0, value.find('/', 1)) : value);
  return access(first.c_str(), F_OK) == 0;
}

bool is_list_of_paths(const std::string& value) {
  // A search path may name folders that are not there.
  static const RE2 plain_path(R"([/.~][\w./@+ ()-]*)");
  const std::vector<std::string_view> parts = split(value, ':');
  const auto may_be_path = [](std::string_view part) {
    return is_path(part) || RE2::FullMatch(std::string(part), plain_path);
  };
  return !contains(value, "\n") && std::ranges::any_of(parts, is_path) && std::ranges::all_of(parts, may_be_path);
}

/// What the shell, the terminal, package managers and CI services say of themselves and of the project.
bool has_harmless_name(const std::string& name) {
  static const RE2 harmless(
      R"((COLOR)?TERM(_PROGRAM.*)?|LANG(UAGE)?|LC_.*|TZ|USER(NAME)?|LOGNAME|HOSTNAME|SHELL|EDITOR|VISUAL|PAGER|LESS.*|)"
      R"(LS_?COLORS|(WAYLAND_)?DISPLAY|XDG_.*|DEBIAN_FRONTEND|BASH_FUNC_.*|PS[0-4]|.*FLAGS|.*_VERSION|[A-Z]*SAN_OPTIONS|)"
      R"(NODE_OPTIONS|npm_(package|lifecycle)_.*|npm_config_user_agent|PYTEST_CURRENT_TEST|(?i:no_proxy)|(.*_)?MODEL|)"
      R"(RUNNER_(ARCH|ENVIRONMENT|NAME|OS)|)"
      R"(GITHUB_(ACTION|ACTOR|BASE_REF|EVENT|HEAD_REF|JOB|REF|REPOSITORY|RUN|SHA|TRIGGERING_ACTOR|WORKFLOW)(_.*)?|)"
      R"(CI_(COMMIT|JOB|MERGE_REQUEST|PIPELINE|PROJECT|RUNNER|SERVER)_.*)");
  return RE2::FullMatch(name, harmless);
}

/// A locale, a version, or an address with no more than short words in its path. A password in one is found by its
/// form.
bool has_harmless_form(const std::string& value) {
  static const RE2 harmless(
      R"([a-z]{2,3}_[A-Z]{2}[.@][\w@.-]+|v?\d+(\.\d+)+([-+][\w.+-]*)?|([\w-]{1,11}|[a-z0-9-]+(\.[a-z0-9-]+)+):\d{1,5}|)"
      R"([a-z][a-z0-9+.-]*://([^\s/]*@)?[\w.:\[\]-]*(/([a-z_.-]{0,11}|[a-z]{0,8}\d{1,4}))*)");
  return RE2::FullMatch(value, harmless);
}

}  // namespace

Secrecy secrecy_of_variable(const std::string& name, const std::string& value) {
  if (value.size() < kShortestSecret) return Secrecy::kNone;
  if (has_secret_name(name)) return value.starts_with('/') && is_path(value) ? Secrecy::kNone : Secrecy::kSure;
  const bool is_harmless = value.size() < kShortestLongValue || has_harmless_name(name) || has_harmless_form(value) ||
                           is_list_of_paths(value);
  return is_harmless ? Secrecy::kNone : Secrecy::kPossible;
}

std::vector<Telltale> telltales_in(std::string_view text) {
  std::vector<Telltale> found;
  const re2::StringPiece all(text.data(), text.size());
  for (const auto& [pattern, fits_words] : telltale_patterns()) {
    std::array<re2::StringPiece, 2> groups;
    for (size_t at = 0; pattern.Match(all, at, all.size(), RE2::UNANCHORED, groups.data(), groups.size());
         at = groups[0].end() - all.begin()) {
      const std::string_view value(groups[1].data(), groups[1].size());
      const bool is_word = value.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
      found.push_back({value, {groups[0].data(), groups[0].size()}, fits_words && is_word});
    }
  }
  return found;
}

size_t safe_cut(std::string_view text, size_t wanted) {
  if (wanted == 0) return 0;
  size_t cut = wanted;
  for (const Telltale& secret :
       telltales_in(text.substr(wanted - std::min(wanted, kLongestSecret), 2 * kLongestSecret))) {
    const auto from = static_cast<size_t>(secret.whole.data() - text.data());
    if (from < wanted) cut = std::max(cut, from + secret.whole.size());
  }
  return cut;
}

}  // namespace miscue
