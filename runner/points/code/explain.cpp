#include <algorithm>
#include <set>

#include "runner/points/code/query.h"

/// What the user is told when a selector fits no place in the source, or several.
namespace miscue {
namespace {

/// Each with how far it is from what was asked for.
using Suggestions = std::set<std::pair<size_t, std::string>>;

std::string list_nearest(const Suggestions& suggestions, std::string_view heading) {
  // Enough to hold the one that was meant, and few enough to read.
  constexpr size_t kMost = 5;
  Strings shown;
  for (const auto& [distance, text] : suggestions) {
    if (shown.size() < kMost) shown.push_back(text);
  }
  return shown.empty() ? "" : cat("; ", heading, ":\n  ", join(shown, "\n  "));
}

std::string as_point(const Spot& spot, Project& project) {
  Node node;
  selector_for(spot, project).write(node);
  return cat(flow(node), "  # line ", spot.line);
}

/// How many of the pairs of neighbouring letters in `wanted` the line lacks.
size_t pairs_lacking(std::string_view wanted, std::string_view line) {
  size_t lacking = 0;
  for (size_t at = 0; at + 1 < wanted.size(); ++at) lacking += contains(line, wanted.substr(at, 2)) ? 0 : 1;
  return lacking;
}

std::string names_for(const std::vector<const SourceFile*>& files, Project& project) {
  std::set<std::string> names;
  for (const SourceFile* file : files) names.insert(project.short_name(file->path()));
  return join({names.begin(), names.end()}, ", ");
}

}  // namespace

std::string PlaceQuery::explain_ambiguity(const std::vector<Spot>& spots) const {
  // About one screen.
  constexpr size_t kMostChoices = 20;
  Strings choices;
  for (const Spot& spot : std::span(spots).first(std::min(spots.size(), kMostChoices)))
    choices.push_back(spot.file != nullptr ? as_point(spot, project_) : "a class with no source");
  return cat("it fits ", spots.size(), " places; write one of:\n  ", join(choices, "\n  "));
}

std::string PlaceQuery::explain_absence(std::vector<const SourceFile*> loaded) const {
  for (const std::string& path : file_.empty() ? project_.known_paths() : own_files_) {
    if (!file_.empty() || language_of(path) != Language::kNative) loaded.push_back(project_.read(path));
  }
  std::erase(loaded, nullptr);
  std::ranges::sort(loaded, {}, &SourceFile::path);
  loaded.erase(std::unique(loaded.begin(), loaded.end()), loaded.end());
  if (loaded.empty() && !file_.empty()) return explain_missing_file();
  const auto has_function = [this](const SourceFile* file) { return !functions_named(*file, function_).empty(); };
  if (!function_.empty() && std::ranges::none_of(loaded, has_function))
    return explain_missing_function(function_, loaded);
  return explain_missing_line(loaded);
}

std::string PlaceQuery::explain_missing_file() const {
  Suggestions files;
  for (const std::string& path : project_.known_paths()) {
    const size_t distance = edit_distance(base_name(file_), base_name(path));
    if (distance <= base_name(file_).size() / 2) files.emplace(distance, project_.short_name(path));
  }
  return cat("there is no file ", quote(file_), " in the project, and the program loaded none",
             list_nearest(files, "the nearest"));
}

std::string PlaceQuery::explain_missing_function(const std::string& name,
                                                 const std::vector<const SourceFile*>& files) const {
  const std::string_view word = std::string_view(name).substr(name.find_last_of(".:") + 1);
  Suggestions functions;
  for (const SourceFile* file : files) {
    for (const Function& function : file->functions()) {
      const std::string whole = join(function.path, ".");
      const size_t distance = edit_distance(word, function.path.back());
      if (file_.empty() && distance > word.size() / 2) continue;
      functions.emplace(distance + edit_distance(name, whole),
                        file_.empty() ? cat(project_.short_name(file->path()), ":", whole) : whole);
    }
  }
  return cat("there is no function ", quote(name), " in ", file_.empty() ? "the project" : names_for(files, project_),
             list_nearest(functions, "the nearest"));
}

std::string PlaceQuery::explain_missing_line(const std::vector<const SourceFile*>& files) const {
  // Naming a line takes a search of its file, so only the best are named.
  constexpr size_t kMostNamed = 3;
  const std::string wanted = !code_                                      ? ""
                             : code_->tree().kind == Node::Kind::kScalar ? code_->tree().text
                                                                         : code_->source();
  std::vector<std::pair<size_t, Spot>> lines;
  for (const SourceFile* file : files) {
    for (const auto& [line, token] : file->code_lines()) {
      const size_t distance = code_ ? pairs_lacking(wanted, file->line(line)) : std::abs(line - selector_.line);
      lines.emplace_back(distance, Spot{selector_.kind, file, line});
    }
  }
  std::ranges::stable_sort(lines, {}, &std::pair<size_t, Spot>::first);
  Suggestions named;
  for (const auto& [distance, spot] : std::span(lines).first(std::min(lines.size(), kMostNamed)))
    named.emplace(named.size(), as_point(spot, project_));
  const std::string place = cat(function_.empty() ? "" : function_ + " in ", names_for(files, project_));
  return cat(code_ ? cat("no statement of ", place, " fits the code ", code_->source())
                   : cat("line ", selector_.line, " of ", place, " has no statement"),
             list_nearest(named, "the nearest"));
}

}  // namespace miscue
