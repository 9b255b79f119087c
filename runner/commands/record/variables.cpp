#include "runner/commands/record/variables.h"

#include <re2/re2.h>

#include <algorithm>

#include "fixture/base/json.h"

namespace miscue {
namespace {

/// Each is tried wherever a path starts in the output, so a call that is given thousands must not keep them all.
constexpr size_t kMostPaths = 64;

/// A UUID, or a prefix such as `msg_` and a long run of letters and digits.
const RE2& id_shape() {
  static const RE2 shape(
      R"(((?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|\b([a-z]{2,8}_)(?:[A-Za-z]*\d[A-Za-z0-9]{11,}|[A-Za-z0-9]{11,}\d[A-Za-z]*)\b))",
      RE2::Latin1);
  return shape;
}

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
}

}  // namespace

RecordedVariables::RecordedVariables(const Recording& recording, StepList& steps) : steps_(steps) {
  const auto home = recording.environment.find("HOME");
  if (home != recording.environment.end() && home->second.size() > 1) paths_[home->second].text = "${HOME:-/home/user}";
  if (recording.cwd.size() > 1) paths_[recording.cwd].text = "${cwd}";

  const Strings& words = recording.command;
  for (size_t i = 1; i < words.size(); ++i) {
    const size_t equals = words[i].starts_with("--") ? words[i].find('=') : std::string::npos;
    if (equals != std::string::npos) {
      given(words[i].substr(equals + 1), false, Node::map("arg", Node::string(words[i].substr(0, equals))));
    } else {
      const bool has_name = i > 1 && (words[i - 1].starts_with('-') || words[i - 1] == "resume");
      given(words[i], false,
            Node::map("arg", has_name ? Node::string(words[i - 1])
                                      : Node::scalar(cat(static_cast<int64_t>(i) - std::ssize(words)))));
    }
  }
  const std::string output =
      recording.text(Recording::Event::Kind::kOut) + recording.text(Recording::Event::Kind::kErr);
  re2::StringPiece rest(output);
  for (std::string id; RE2::FindAndConsume(&rest, id_shape(), &id);) ++uses_[id];
}

void RecordedVariables::given(const std::string& value, bool is_named_as_id, Node source) {
  const Known known{.source = std::move(source), .after = std::prev(steps_.end())};
  if (value.starts_with('/')) {
    if (value.size() > 1 && paths_.size() < kMostPaths) paths_.try_emplace(value, known);
    return;
  }
  // A word or a small number could stand in the output for other reasons.
  const bool is_telling = value.size() > 3 && std::ranges::all_of(value, is_in_word) &&
                          (value.size() > 9 || value.find_first_of("0123456789") != std::string::npos);
  if (RE2::FullMatch(value, id_shape()) || (is_named_as_id && is_telling)) ids_.try_emplace(value, known);
}

std::string RecordedVariables::new_name(const std::string& kind) { return cat(kind, "_", ++names_[kind]); }

std::string RecordedVariables::capture_after(StepList::iterator step, const std::string& kind, Node source) {
  const std::string name = new_name(kind);
  steps_.insert(std::next(step), Node::map("capture", Node::map(name, std::move(source))));
  return cat("${", name, "}");
}

const std::string& RecordedVariables::use(const std::string& value, Known& known) {
  if (!known.text.empty()) return known.text;
  const bool is_path = value.starts_with('/');
  // A replay need not be called just as the real program was.
  known.source.add("default", Node::string(is_path ? "${cwd}" : "${uuid}"));
  return known.text = capture_after(known.after, is_path ? "path" : "id", known.source);
}

std::string RecordedVariables::fresh(const std::string& id, const std::string& prefix) {
  if (const auto known = ids_.find(id); known != ids_.end()) return use(id, known->second);
  if (prefix.empty() && names_["session"]++ == 0) return ids_[id].text = "${session}";
  if (uses_[id] <= 1) return prefix + "${uuid}";
  const std::string name = new_name("id");
  steps_.push_back(Node::map("set", Node::map(name, Node::string(prefix + "${uuid}"))));
  return ids_[id].text = cat("${", name, "}");
}

std::string RecordedVariables::in_word(const std::string& word) {
  if (const auto known = ids_.find(word); known != ids_.end()) return use(word, known->second);
  std::string id;
  std::string prefix;
  return RE2::PartialMatch(word, id_shape(), &id, &prefix) ? replace_all(word, id, fresh(id, prefix)) : word;
}

std::string RecordedVariables::in(const std::string& text) {
  // By way of JSON, which mends what is not UTF-8.
  const std::string source = Text::literal(Json::parse(dump(text)).get<std::string>()).source;
  std::string result;
  for (std::string_view rest = source; !rest.empty();) {
    const auto path = !rest.starts_with('/') || (!result.empty() && is_in_word(result.back()))
                          ? paths_.end()
                          : std::ranges::find_if(paths_, [rest](const auto& known) {
                              return rest.starts_with(known.first) &&
                                     (rest.size() == known.first.size() || !is_in_word(rest[known.first.size()]));
                            });
    const size_t word = std::ranges::find_if_not(rest, is_in_word) - rest.begin();
    const size_t length = path != paths_.end() ? path->first.size() : std::max<size_t>(word, 1);
    const std::string part(rest.substr(0, length));
    // After a dollar, a variable would read as an escape.
    result += result.ends_with('$') ? part : path != paths_.end() ? use(part, path->second) : in_word(part);
    rest.remove_prefix(length);
  }
  return result;
}

}  // namespace miscue
