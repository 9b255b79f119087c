#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "runner/scenario/yaml.h"

namespace miscue {
namespace {

/// With its key and its indentation, that fills a line of the usual 120 columns.
constexpr size_t kWidestInline = 100;

/// A variable without quotes keeps its type, and YAML allows that only outside brackets.
bool has_typed_variable(const Node& node) {
  return (!node.quoted && node.text.starts_with("${") && do_quotes_matter(node.text)) ||
         std::ranges::any_of(node.items, has_typed_variable);
}

/// Whether the text needs no quotes to be read as this same text, of the same type.
bool can_be_plain(const Node& scalar) {
  const std::string& text = scalar.text;
  const bool is_simple = std::ranges::all_of(text, [&scalar](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           contains(scalar.quoted ? " _./+-%" : " _./+-%*=@", {&letter, 1});
  });
  return is_simple && !text.empty() && (!scalar.quoted || (std::isalpha(text[0]) != 0 && !do_quotes_matter(text)));
}

enum class Layout { kByWidth, kLines, kOneLine };

/// How the value of a key at the top of the file is laid out, and how the values inside that are.
std::pair<Layout, Layout> layout_at_top(const std::string& key, const Node& value) {
  using enum Layout;
  if (key == "points" || key == "bug") return {kLines, kOneLine};
  const bool has_lists = !value.items.empty() && value.items.front().kind == Node::Kind::kList;
  if (key == "order") return {has_lists ? kLines : kOneLine, kOneLine};
  return {key == "agents" ? kLines : kByWidth, kByWidth};
}

bool has_steps(const Node& node) {
  return std::ranges::any_of(node.items, [&node](const Node& item) {
    return node.kind == Node::Kind::kList
               ? item.kind == Node::Kind::kMap
               : item.kind == Node::Kind::kList && std::ranges::count(item.items, Node::Kind::kMap, &Node::kind) > 0;
  });
}

/// `inner` is the layout of its values, if they are to have a special one.
void write_node(YAML::Emitter& out, const Node& node, Layout layout, Layout inner, bool is_top = false) {
  using enum Layout;
  if (node.kind == Node::Kind::kNull) {
    out << YAML::Null;
    return;
  }
  if (node.kind == Node::Kind::kScalar) {
    // Among selectors and signs of a bug, quotes show where a text ends.
    const bool is_plain = can_be_plain(node) && !(node.quoted && layout == kOneLine);
    out << (is_plain || has_typed_variable(node) ? YAML::Auto : YAML::DoubleQuoted) << node.text;
    return;
  }
  const bool is_map = node.kind == Node::Kind::kMap;
  const bool is_short = layout == kByWidth && !has_steps(node) && flow(node).size() <= kWidestInline;
  const bool is_inline = node.items.empty() || ((layout == kOneLine || is_short) && !has_typed_variable(node));
  if (layout == kOneLine) inner = kOneLine;
  if (inner == kByWidth && !is_map) inner = kLines;
  out << (is_inline ? YAML::Flow : YAML::Block) << (is_map ? YAML::BeginMap : YAML::BeginSeq);
  for (size_t i = 0; i < node.items.size(); ++i) {
    if (is_map) out << (can_be_plain(node.keys[i]) ? YAML::Auto : YAML::DoubleQuoted) << node.keys[i].text;
    const auto [own, of_values] =
        is_top && is_map ? layout_at_top(node.keys[i].text, node.items[i]) : std::pair(inner, kByWidth);
    write_node(out, node.items[i], own, of_values);
  }
  out << (is_map ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

std::string write_yaml(const Node& root) {
  YAML::Emitter out;
  write_node(out, root, Layout::kLines, Layout::kByWidth, true);
  return cat(out.c_str(), "\n");
}

}  // namespace miscue
