#include "runner/model/glob.h"

#include <fnmatch.h>

namespace miscue {
namespace {

constexpr std::string_view kAnyDepth = "**";
constexpr std::string_view kSpecial = "*?[\\";

}  // namespace

Glob::Part::Part(std::string_view text)
    : pattern(text), is_literal(text.find_first_of(kSpecial) == std::string::npos) {}

bool Glob::Part::matches(std::string_view name) const {
  // A name such as "[id].tsx" is more often meant as it stands than as a class.
  return pattern == name || (!is_literal && fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0);
}

Glob::Glob(const Text& pattern, const Lookup& lookup) {
  const std::string text = pattern.expand([&lookup](const std::string& name) {
    std::optional<Binding> value = lookup(name);
    if (value) value->text = escape(value->text);
    return value;
  });
  if (!text.starts_with('/')) parts_.emplace_back(kAnyDepth);
  for (const std::string_view part : split(text, '/')) {
    if (part != ".") parts_.emplace_back(part);
  }
  if (parts_.empty()) parts_.emplace_back("");
}

bool Glob::matches(std::string_view path) const {
  std::vector<std::string_view> names = split(path, '/');
  if (names.empty()) names.emplace_back();
  // The usual way with a wildcard: on a mismatch, let the last "**" take one more component.
  size_t part = 0;
  std::optional<std::pair<size_t, size_t>> retry;
  for (size_t name = 0; name < names.size();) {
    if (part < parts_.size() && parts_[part].pattern == kAnyDepth) {
      retry.emplace(++part, name);
    } else if (part < parts_.size() && parts_[part].matches(names[name])) {
      ++part;
      ++name;
    } else if (retry) {
      part = retry->first;
      name = ++retry->second;
    } else {
      return false;
    }
  }
  return part == parts_.size();
}

bool Glob::may_end_in(std::string_view name) const { return parts_.back().matches(name); }

std::string Glob::escape(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (contains(kSpecial, {&letter, 1})) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace miscue
