#include "runner/points/link/head.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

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

/// RFC 9112, section 3.2.2: a client that takes us for its proxy sends a whole URL.
std::string_view without_host(std::string_view path) {
  const size_t scheme = path.find("://");
  if (scheme == std::string::npos || scheme > path.find('/')) return path;
  const size_t start = path.find('/', scheme + 3);
  return start == std::string::npos ? "/" : path.substr(start);
}

}  // namespace

bool Head::may_begin(std::string_view bytes, Side from) {
  if (from == Side::kServer) return agrees(bytes, "HTTP/1.# ###");
  const size_t method = std::min(bytes.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-_"), bytes.size());
  // Longer than any in the registry of HTTP methods.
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
  Head head{.is_old = (from == Side::kServer ? words.front() : words.back()) == "HTTP/1.0"};
  if (from == Side::kServer) {
    head.status = static_cast<int>(parse_integer(words[1]).value_or(0));
  } else {
    const size_t query = std::min(words[1].find('?'), words[1].size());
    head.envelope.http_method = words[0];
    head.envelope.path = without_host(words[1].substr(0, query));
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
    if (bytes.find(':') != header.size() || !boost::istarts_with(bytes, header)) kept += bytes.substr(0, end);
  }
  return kept;
}

std::string Head::with(std::string_view bytes, std::string_view header, std::string_view value) {
  const size_t empty_line = bytes.size() - (bytes.ends_with("\r\n") ? 2 : 1);
  return cat(bytes.substr(0, empty_line), header, ": ", value, "\r\n", bytes.substr(empty_line));
}

Strings Head::items(std::string_view header) const {
  Strings items;
  for (const auto& [name, value] : envelope.headers) {
    if (!boost::iequals(name, header)) continue;
    for (const std::string_view part : split(value, ',')) {
      std::string item(without_blanks(part));
      std::ranges::transform(item, item.begin(), [](unsigned char letter) { return std::tolower(letter); });
      if (!item.empty()) items.push_back(std::move(item));
    }
  }
  return items;
}

bool Head::says(std::string_view header, std::string_view word) const {
  return boost::icontains(envelope.header(header).value_or(""), word);
}

}  // namespace miscue
