#include <filesystem>
#include <map>
#include <utility>

#include "fixture/script/field.h"
#include "runner/scenario/library.h"
#include "runner/scenario/read.h"
#include "runner/scenario/yaml.h"

namespace miscue {
namespace {

/// Far past any use. They stop a file that uses itself, or that doubles at each level.
constexpr size_t kMostFiles = 64;
constexpr size_t kDeepestUse = 8;

using Parameters = std::map<std::string, Node>;

/// Ends the work, once its cause is among the problems.
struct Unfinished {};

/// Whether the text under these keys is a shell line, a regex or a file, in which a parameter would become code.
bool holds_code(const Strings& keys) {
  const auto key = [&keys](size_t up) { return up < keys.size() ? keys[keys.size() - 1 - up] : ""; };
  if (keys.size() == 2 && (key(1) == "files" || key(1) == "services")) return true;
  if (key(0) == "command") return key(1) != "tool";
  return key(0) == "run" || key(0) == "ready" || key(0) == "regex" || key(0) == "setup" ||
         (key(0).empty() && key(1) == "setup");
}

/// The entries of `over` take the place of those in `base`. With `deeper`, two maps under one key are merged in turn.
void lay_over(Node& base, Node over, bool deeper) {
  for (size_t i = 0; i < over.keys.size(); ++i) {
    std::optional<Node> value = base.take(over.keys[i].text);
    if (deeper && value && value->kind == Node::Kind::kMap && over.items[i].kind == Node::Kind::kMap) {
      lay_over(*value, std::move(over.items[i]), false);
    } else {
      value = std::move(over.items[i]);
    }
    base.keys.push_back(std::move(over.keys[i]));
    base.items.push_back(*std::move(value));
  }
}

class Composer {
 public:
  Composer(std::vector<Source>& sources, Problems& problems) : sources_(sources), problems_(problems) {}

  /// Makes one file's tree whole, given the arguments of whoever uses it.
  void complete(Node& root, const Node& arguments, size_t depth) {
    const Parameters parameters = bind(root.take("params").value_or(Node()), arguments);
    if (!parameters.empty()) substitute(root, parameters, {});
    for (size_t i = 0; i < root.keys.size(); ++i) {
      if (root.keys[i].text != "agents" && root.keys[i].text != "servers") continue;
      for (Node& agent : root.items[i].items) resolve(agent, depth, false);
    }
    resolve(root, depth, true);
  }

 private:
  [[noreturn]] void give_up(const Node& where, std::string message, std::string hint = {}) {
    problems_.add(where, std::move(message), std::move(hint));
    throw Unfinished();
  }

  Parameters bind(const Node& declared, const Node& arguments) {
    Parameters parameters;
    Strings names;
    for (const auto& [key, value] : Field(declared, "\"params\"", problems_).entries()) {
      const Node* given = arguments.find(names.emplace_back(key.variable_name()));
      if (given == nullptr && value.is_null()) {
        give_up(arguments.place.line > 0 ? arguments : key.node(),
                cat("the parameter ", quote(names.back()), " has no value"), "give it one under \"with\"");
      }
      parameters[names.back()] = given != nullptr ? *given : value.node();
    }
    for (const Node& key : arguments.keys) {
      if (!parameters.contains(key.text)) problems_.add_unknown(key, "there is no parameter " + quote(key.text), names);
    }
    return parameters;
  }

  void charge(const Node& where, size_t values, size_t bytes) {
    if ((values_ += values) <= kMostValues && (bytes_ += bytes) <= kMostText) return;
    give_up(where, cat("with all that it uses, the file is past the limit of ", kMostValues, " values and ",
                       kMostText / kMiB, " MiB"));
  }

  void charge(const Node& where, const Node& tree) {
    charge(where, 1, tree.text.size());
    for (const Node& key : tree.keys) charge(where, key);
    for (const Node& item : tree.items) charge(where, item);
  }

  /// `keys` lead from the root to the node; an item of a list has an empty one.
  void substitute(Node& node, const Parameters& parameters, Strings keys) {
    for (Node& key : node.keys) substitute(key, parameters, {});
    for (size_t i = 0; i < node.items.size(); ++i) {
      keys.push_back(node.keys.empty() ? "" : node.keys[i].text);
      substitute(node.items[i], parameters, keys);
      keys.pop_back();
    }
    if (!contains(node.text, "${")) return;
    std::string text;
    std::string_view rest = node.text;
    for (size_t start = rest.find("${"); start != std::string::npos; start = rest.find("${")) {
      const size_t end = rest.find_first_of("${}", start + 2);
      const bool is_name = end != std::string::npos && rest[end] == '}' && (start == 0 || rest[start - 1] != '$');
      const auto found =
          is_name ? parameters.find(std::string(rest.substr(start + 2, end - start - 2))) : parameters.end();
      if (found == parameters.end()) {
        text += rest.substr(0, start + 2);
        rest.remove_prefix(start + 2);
        continue;
      }
      const auto& [name, value] = *found;
      charge(node, value);
      if (name.size() + 3 == node.text.size()) {
        node = value;
        return;
      }
      if (holds_code(keys))
        give_up(node, "a parameter cannot be part of a shell line, a regex or a file", "pass it through \"env\"");
      if (value.kind != Node::Kind::kScalar)
        give_up(value, cat(quote(name), " is used inside a text, so it needs text"));
      if (!keys.empty() && keys.back() == "remove" && value.text.find_first_not_of('/') == std::string::npos)
        give_up(value, cat(quote(name), " is a part of a path to remove, so it cannot be empty"));
      text.append(rest.substr(0, start)).append(value.text);
      rest.remove_prefix(end + 1);
    }
    node.text = text.append(rest);
  }

  Source find_file(const Node& name) {
    const std::filesystem::path path = std::filesystem::path(sources_[name.place.file].path).parent_path() / name.text;
    try {
      return {path, read_source(path), name.place};
    } catch (const std::system_error& error) {
      give_up(name, cat("cannot read ", path.string(), ": ", error.code().message()));
    }
  }

  /// `NAME`, or `DIALECT/NAME`, which adds the dialect to the arguments.
  Source find_entry(Node name, Node& arguments) {
    if (const size_t slash = name.text.find('/'); slash != std::string::npos) {
      Node dialect = name;
      dialect.text.resize(slash);
      if (arguments.find("dialect") != nullptr) give_up(name, "the dialect is given twice");
      arguments.add("dialect", std::move(dialect));
      name.text.erase(0, slash + 1);
      name.place.column += slash + 1;
    }
    const LibraryEntry* entry = find_in_library(name.text);
    if (entry != nullptr) return {cat("(library)/", entry->name, ".yaml"), std::string(entry->source), name.place};
    problems_.add_unknown(name, cat("the library has no ", quote(name.text), ", and a file's name ends in .yaml"),
                          library_names());
    throw Unfinished();
  }

  void resolve(Node& user, size_t depth, bool is_root) {
    const std::optional<Node> name = user.take("use");
    if (!name) return;
    if (name->kind != Node::Kind::kScalar) give_up(*name, "\"use\" needs a file, or a name from the library");
    if (depth == kDeepestUse)
      give_up(*name, cat("files use each other past the limit of ", kDeepestUse, " deep"), "does one use itself?");
    if (sources_.size() > kMostFiles) give_up(*name, cat("more files are used than the limit of ", kMostFiles));
    Node arguments = user.take("with").value_or(Node());
    (void)Field(arguments, "\"with\"", problems_).entries();
    arguments.place = name->place;

    const bool is_file = name->text.ends_with(".yaml") || name->text.ends_with(".yml");
    // Every entry of the library has this parameter, and not every one has the key.
    if (std::optional<Node> dialect = is_file ? std::nullopt : user.take("dialect")) arguments.add("dialect", *dialect);
    sources_.push_back(is_file ? find_file(*name) : find_entry(*name, arguments));
    std::optional<Node> used = read_yaml(sources_.back().text, problems_, sources_.size() - 1);
    if (!used) throw Unfinished();
    charge(*name, *used);
    complete(*used, arguments, depth + 1);
    if (used->kind != Node::Kind::kMap && used->kind != Node::Kind::kList)
      give_up(*name, "this file holds no scenario");
    if (used->kind == Node::Kind::kList && !user.keys.empty())
      used->add("do", std::exchange(*used, {.place = user.place}));
    lay_over(*used, std::move(user), is_root);
    user = *std::move(used);
  }

  std::vector<Source>& sources_;
  Problems& problems_;
  size_t values_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

bool compose(Node& root, std::vector<Source>& sources, Problems& problems) {
  try {
    Composer(sources, problems).complete(root, {}, 0);
    return true;
  } catch (const Unfinished&) {
    return false;
  }
}

void place_in_first_file(Node& node, const std::vector<Source>& sources) {
  while (node.place.file != 0) node.place = sources[node.place.file].used_at;
  for (Node& key : node.keys) place_in_first_file(key, sources);
  for (Node& item : node.items) place_in_first_file(item, sources);
}

}  // namespace miscue
