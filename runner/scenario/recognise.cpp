#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "runner/scenario/load.h"
#include "runner/scenario/read.h"
#include "runner/scenario/yaml.h"

namespace miscue {
namespace {

struct TellingKey {
  std::string_view name;
  Node::Kind kind;
  /// Not for a word that is one letter away from common ones, as "use" is from "user".
  bool may_be_misspelt;
};

/// The keys that few other formats have at their top with a value of this kind. OpenAPI's "servers" is a list.
constexpr std::array<TellingKey, 15> kTellingKeys = {{
    {"miscue", Node::Kind::kScalar, true},
    {"run", Node::Kind::kScalar, true},
    {"run", Node::Kind::kList, true},
    {"agents", Node::Kind::kMap, true},
    {"points", Node::Kind::kMap, true},
    {"order", Node::Kind::kList, true},
    {"expect", Node::Kind::kMap, true},
    {"dialect", Node::Kind::kScalar, true},
    {"patience", Node::Kind::kScalar, true},
    {"bug", Node::Kind::kMap, false},
    {"servers", Node::Kind::kMap, false},
    {"use", Node::Kind::kScalar, false},
    {"calls", Node::Kind::kList, false},
    {"serve", Node::Kind::kList, false},
    {"do", Node::Kind::kList, false},
}};

constexpr std::array kCommonKeys = {"name",  "services", "cwd",     "env",     "home", "files",  "setup",
                                    "links", "browser",  "isolate", "timeout", "with", "params", "run"};

/// How the keys of a map divide up.
struct KeyCounts {
  size_t telling = 0;
  size_t common = 0;
  size_t foreign = 0;
  bool has_command = false;
};

KeyCounts count_keys(const Node& map) {
  KeyCounts counts;
  for (size_t i = 0; i < map.keys.size(); ++i) {
    // A colon with no space after it becomes a part of the key.
    const std::string key = map.keys[i].text.substr(0, map.keys[i].text.find(':'));
    const Node& value = map.items[i];
    const bool is_number = parse_integer(value.text).has_value();
    const auto is_it = [&](const TellingKey& telling) {
      if (telling.name == "run" && is_number) return false;
      return edit_distance(key, telling.name) <= (telling.may_be_misspelt ? 1 : 0) &&
             (value.kind == telling.kind || value.kind == Node::Kind::kNull);
    };
    if (std::ranges::any_of(kTellingKeys, is_it)) {
      ++counts.telling;
      counts.has_command = counts.has_command || (edit_distance(key, "run") == 0 && value.kind != Node::Kind::kNull);
    } else if (std::ranges::any_of(kCommonKeys, [&key](const char* name) { return edit_distance(key, name) == 0; })) {
      ++counts.common;
    } else if (!key.starts_with("x-")) {
      ++counts.foreign;
    }
  }
  return counts;
}

bool map_looks_ours(const Node& map, FileFormat format) {
  const KeyCounts counts = count_keys(map);
  const bool is_yaml = format == FileFormat::kYaml;
  // A Compose file may have two common keys and no others, "name" and "services".
  if (counts.telling == 0)
    return is_yaml && counts.foreign == 0 && counts.common > (map.find("run") ? 0 : map.find("services") ? 2 : 1);
  // Evidence and reports are JSON with a "miscue" key.
  if (counts.has_command || (is_yaml && (counts.telling > 1 || map.find("miscue") != nullptr))) return true;
  return counts.telling + counts.common + (is_yaml ? 1 : 0) > counts.foreign;
}

bool list_looks_ours(const Node& list) {
  Problems ignored;
  if (!read_scenario(list, ignored).agents.front().rules.front().steps.empty()) return true;
  return std::ranges::any_of(list.items, [](const Node& item) {
    const KeyCounts counts = count_keys(item);
    return counts.telling > 1 && counts.foreign == 0;
  });
}

/// The outermost keys of a text that cannot be parsed. Of their values, only a scalar's first letter is kept.
Node outermost_keys(std::string_view text) {
  static const RE2 block_key(R"((?m)^["']?([\w$./-]+)["']?[ \t]*:[ \t]*([^\s#]?))");
  static const RE2 flow_piece(R"re((?:"((?:[^"\\]|\\.)*)"|([\w$-]+))\s*(:?)|([\[\]{}]))re");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (text.starts_with("//")) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  const size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_flow = first != std::string::npos && text[first] == '{' && !text.substr(first).starts_with("{{");
  re2::StringPiece rest(text.data(), text.size());
  Node map;
  std::string key;
  std::string other;
  while (!is_flow && RE2::FindAndConsume(&rest, block_key, &key, &other)) {
    map.add(key, key == "run" && !other.empty() ? Node::scalar(other) : Node());
    rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
  }
  std::string colon;
  std::string bracket;
  for (int depth = 0; is_flow && RE2::FindAndConsume(&rest, flow_piece, &key, &other, &colon, &bracket);) {
    if (!bracket.empty()) depth += contains("[{", bracket) ? 1 : -1;
    if (depth == 1 && !colon.empty()) map.add(key + other, {});
  }
  return map;
}

}  // namespace

FileFormat format_of(const std::string& path) {
  const std::string ending = std::filesystem::path(path).extension();
  const size_t distance = std::min(edit_distance(ending, ".yaml"), edit_distance(ending, ".yml"));
  if (distance == 0) return FileFormat::kYaml;
  // With another first letter it is another language, such as .xml, and with one more it is a backup, such as .yaml~.
  const bool is_slip = distance == 1 && edit_distance(ending.substr(0, 2), ".y") == 0 && !ending.ends_with('~');
  // Notepad adds this ending to whatever name is typed.
  if (ending == ".txt")
    return format_of(path.substr(0, path.size() - ending.size())) == FileFormat::kYaml ? FileFormat::kDoubtful
                                                                                       : FileFormat::kOther;
  return is_slip || edit_distance(ending, ".json") == 0 ? FileFormat::kDoubtful : FileFormat::kOther;
}

bool looks_like_scenario(const std::string& source, FileFormat format) {
  Problems ignored;
  if (const std::optional<Node> tree = source.starts_with("//") ? std::nullopt : read_yaml(source, ignored)) {
    if (tree->kind == Node::Kind::kList) return format == FileFormat::kYaml && list_looks_ours(*tree);
    // A colon with no space after it makes one text of a whole line.
    if (tree->kind == Node::Kind::kScalar) return map_looks_ours(outermost_keys(source), format);
    return map_looks_ours(*tree, format);
  }
  const Node keys = outermost_keys(source);
  return map_looks_ours(keys, format) || (format == FileFormat::kYaml && count_keys(keys).foreign == 0);
}

}  // namespace miscue
