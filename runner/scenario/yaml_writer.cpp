#include "runner/scenario/yaml_writer.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "fixture/base/strings.h"

namespace miscue {
namespace {

constexpr size_t kWidestInline = 100;

/// Whether the text needs no quotes to be read as this same text, of the same type.
bool can_be_plain(const Node& scalar) {
  const std::string& text = scalar.text;
  const bool is_simple = std::ranges::all_of(text, [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains(" _./+-%", {&letter, 1});
  });
  if (!is_simple || text.empty()) return false;
  return !scalar.quoted ||
         (std::isalpha(text[0]) != 0 && !contains(" true True TRUE false False FALSE ", " " + text + " "));
}

/// `is_line` says that the node stands first on a line: it is the whole file, or an item of a list.
void write_node(YAML::Emitter& out, const Node& node, bool is_line) {
  if (node.kind == Node::Kind::kNull) {
    out << YAML::Null;
    return;
  }
  if (node.kind == Node::Kind::kScalar) {
    out << (can_be_plain(node) ? YAML::Auto : YAML::DoubleQuoted) << node.text;
    return;
  }
  const bool is_map = node.kind == Node::Kind::kMap;
  const bool has_steps = std::ranges::any_of(node.items, [is_map](const Node& item) {
    return is_map ? item.kind == Node::Kind::kList && std::ranges::count(item.items, Node::Kind::kMap, &Node::kind) > 0
                  : item.kind == Node::Kind::kMap;
  });
  const bool is_inline = node.items.empty() || (!is_line && !has_steps && flow(node).size() <= kWidestInline);
  out << (is_inline ? YAML::Flow : YAML::Block) << (is_map ? YAML::BeginMap : YAML::BeginSeq);
  for (size_t i = 0; i < node.items.size(); ++i) {
    if (is_map) write_node(out, node.keys[i], false);
    write_node(out, node.items[i], !is_map || node.keys[i].text == "agents");
  }
  out << (is_map ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

std::string write_yaml(const Node& root) {
  YAML::Emitter out;
  write_node(out, root, true);
  return cat(out.c_str(), "\n");
}

}  // namespace miscue
