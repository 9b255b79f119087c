#include "runner/trace/code/atlas.h"

#include <filesystem>

#include "runner/trace/code/functions.h"
#include "runner/trace/registers.h"

namespace miscue {
namespace {

constexpr size_t kMostListed = 6;

bool is_system_library(std::string_view path) { return path.starts_with("/usr/lib") || path.starts_with("/lib"); }

template <typename Texts>
std::string some_of(const Texts& texts, std::string_view separator) {
  Strings shown;
  for (const std::string& text : texts) {
    if (shown.size() < kMostListed) shown.push_back(text);
  }
  if (texts.size() > shown.size()) shown.push_back(cat("and ", texts.size() - shown.size(), " more"));
  return join(shown, separator);
}

}  // namespace

void Atlas::add(PointId point, const CodePlace& place, const Lookup& lookup) {
  const std::string name = place.name.expand(lookup);
  const SourceLine line{std::filesystem::path(name).lexically_normal(), place.line};
  Quest quest = place.line == 0 ? Quest{name, FunctionName(name)} : Quest{cat(name, ":", place.line), line};
  if (place.library) quest.library.emplace(*place.library, lookup);
  quests_.emplace(point, std::move(quest));
}

const Atlas::Page& Atlas::page(PointId point, const proc::Mapping& mapping, bool is_program) {
  Quest& quest = quests_.at(point);
  const std::string& path = mapping.file;
  // A file that was deleted after it was loaded can no longer be read, but its traps are still there.
  for (auto page = quest.pages.rbegin(); path.ends_with(" (deleted)") && page != quest.pages.rend(); ++page) {
    const auto& [former_path, inode, time] = page->first;
    if (inode == mapping.inode && path == former_path + " (deleted)") return page->second;
  }
  std::error_code gone;
  const int64_t changed = std::filesystem::last_write_time(path, gone).time_since_epoch().count();
  const auto [known, is_new] = quest.pages.try_emplace({path, mapping.inode, changed});
  Page& page = known->second;
  if (!is_new || gone || (quest.library && !quest.library->matches(path))) return page;

  // The system's libraries are many and large, and their inner names are not what a user means by a short one.
  const bool is_own = is_program || quest.library || !is_system_library(path);
  quest.files.emplace(path, is_own);
  Binary binary(path, is_own);
  Spots spots =
      std::visit(Overloaded{[&](const FunctionName& name) { return find_function(binary, name); },
                            [&](const SourceLine& line) { return is_own ? find_line(binary, line) : Spots(); }},
                 quest.place);
  if (!is_own && spots.fit < Fit::kWholeButForConst) return page;
  for (Spot& spot : spots.list) {
    if (const std::optional<uint64_t> offset = binary.offset_of(spot.address))
      page.entries.push_back({std::move(spot), *offset, binary.bytes_at(*offset, registers::kLongestInstruction)});
  }
  page.rank = page.entries.empty() ? 0 : 1 + (is_own ? static_cast<int>(spots.fit) : 0);
  page.choices = std::move(spots.choices);
  return page;
}

Atlas::Account Atlas::account_for(PointId point) const {
  const Quest& quest = quests_.at(point);
  if (quest.files.empty())
    return {quest.library ? R"(no process loaded a file that fits "library")" : "no program fitted its filters"};
  const bool exists = std::ranges::any_of(quest.pages, [](const auto& page) { return page.second.rank > 0; });
  return std::visit([&](const auto& place) { return account_for(quest, place, exists); }, quest.place);
}

Atlas::Account Atlas::account_for(const Quest& quest, const FunctionName& name, bool exists) {
  std::set<std::string> inlined;
  std::set<std::pair<size_t, std::string>> like;
  std::set<std::string> searched;
  for (const auto& [path, is_own] : quest.files) {
    Binary binary(path, is_own);
    if (is_own) inlined.merge(inlined_calls(binary, name));
    if (is_own) searched.insert(cat(base_name(path), binary.is_stripped() ? " (stripped)" : ""));
    if (exists) continue;
    for (auto& [distance, text] : functions_like(binary, name)) {
      if (is_own || distance == 0) like.emplace(distance, std::move(text));
    }
  }
  if (!inlined.empty()) {
    return {cat(quote(quest.text), " was inlined into ", some_of(inlined, ", "),
                "\nname one of those with \"line\", or keep the function from being inlined"),
            true};
  }
  const std::string may_be_inlined = "if it was inlined, a build with debug information (-g) would show where";
  if (exists) return {cat(quote(quest.text), " exists, but was never called; ", may_be_inlined)};
  Strings candidates;
  for (const auto& [distance, text] : like) candidates.push_back(text);
  return {cat("there is no function ", quote(quest.text), " in ", some_of(searched, ", "), " or their libraries\n",
              like.empty() ? may_be_inlined : "candidates:\n  " + some_of(candidates, "\n  "))};
}

Atlas::Account Atlas::account_for(const Quest& quest, const SourceLine& line, bool exists) {
  if (exists) return {quest.text + " has code, but no thread came to it"};
  std::set<int> lines;
  std::set<std::string> sources;
  std::set<std::string> searched;
  for (const auto& [path, is_own] : quest.files) {
    if (!is_own) continue;
    Binary binary(path, true);
    lines.merge(lines_with_code(binary, line.file));
    sources.merge(source_files(binary));
    searched.insert(cat(base_name(path), binary.debug_information() == nullptr ? " (built without -g)" : ""));
  }
  if (lines.empty()) {
    const std::optional<std::string> meant = nearest(base_name(line.file), Strings(sources.begin(), sources.end()));
    return {cat("there is no debug information for ", quote(line.file), " in ", some_of(searched, ", "),
                meant ? cat("; did you mean ", quote(*meant), "?") : "")};
  }
  Strings candidates;
  const auto after = lines.upper_bound(line.number);
  if (after != lines.begin()) candidates.push_back(cat(line.file, ":", *std::prev(after)));
  if (after != lines.end()) candidates.push_back(cat(line.file, ":", *after));
  return {
      cat(quest.text, " has no code, or the compiler took it away; the nearest that have: ", join(candidates, ", "))};
}

}  // namespace miscue
