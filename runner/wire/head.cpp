#include "runner/wire/head.h"

#include <strings.h>

#include <algorithm>
#include <cstring>

#include "fixture/base/units.h"

namespace miscue {
namespace {

/// Whether the bytes agree with the pattern for as far as both go. "#" is any digit.
bool agrees(std::string_view bytes, std::string_view pattern) {
  for (size_t i = 0; i < std::min(bytes.size(), pattern.size()); ++i) {
    if (pattern[i] == '#' ? std::isdigit(static_cast<unsigned char>(bytes[i])) == 0 : bytes[i] != pattern[i])
      return false;
  }
  return true;
}

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

}  // namespace

bool Head::may_begin(std::string_view bytes, Side from) {
  if (from == Side::kServer) return agrees(bytes, "HTTP/1.# ###");
  const size_t method = std::min(bytes.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-_"), bytes.size());
  constexpr size_t kLongestMethod = 24;
  if (method == bytes.size() || method > kLongestMethod) return method <= kLongestMethod;
  if (method == 0 || bytes[method] != ' ') return false;
  bytes.remove_prefix(method + 1);
  const auto* end = std::ranges::find_if(bytes, [](unsigned char letter) { return letter <= ' '; });
  return agrees({end, bytes.end()}, " HTTP/1.#");
}

std::optional<size_t> Head::length_in(std::string_view bytes) {
  // RFC 9112 lets a recipient take a bare LF for the end of a line.
  for (size_t at = 0; (at = bytes.find('\n', at)) != std::string::npos;) {
    const std::string_view rest = bytes.substr(++at);
    if (rest.starts_with('\n') || rest.starts_with("\r\n")) return at + rest.find('\n') + 1;
  }
  return std::nullopt;
}

std::optional<Head> Head::parse(std::string_view bytes, Side from) {
  if (!may_begin(bytes, from)) return std::nullopt;
  const std::vector<std::string_view> lines = split(bytes, '\n');
  const std::vector<std::string_view> words = split(without_blanks(lines.front()), ' ');
  Head head;
  if (from == Side::kServer) {
    head.status = static_cast<int>(parse_integer(words[1]).value_or(0));
  } else {
    const size_t query = std::min(words[1].find('?'), words[1].size());
    head.envelope.http_method = words[0];
    head.envelope.path = words[1].substr(0, query);
    head.envelope.query = words[1].substr(std::min(query + 1, words[1].size()));
  }
  for (size_t i = 1; i < lines.size() && lines[i] != "\r"; ++i) {
    const size_t colon = lines[i].find(':');
    if (colon == std::string::npos) return std::nullopt;
    head.envelope.headers.emplace_back(lines[i].substr(0, colon), without_blanks(lines[i].substr(colon + 1)));
  }
  return head;
}

std::string Head::without(std::string_view bytes, std::string_view header) {
  std::string kept;
  for (size_t end = 0; !bytes.empty(); bytes.remove_prefix(end)) {
    end = bytes.find('\n') + 1;
    if (bytes.find(':') != header.size() || strncasecmp(bytes.data(), header.data(), header.size()) != 0)
      kept += bytes.substr(0, end);
  }
  return kept;
}

bool Head::says(std::string_view header, std::string_view word) const {
  return strcasestr(envelope.header(header).value_or("").c_str(), std::string(word).c_str()) != nullptr;
}

}  // namespace miscue
