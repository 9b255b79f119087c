#include "runner/points/runtime/places.h"

#include <algorithm>

#include "fixture/base/units.h"

namespace miscue {
namespace {

/// Code that others wrote, though it is kept in the project.
bool is_vendored(std::string_view name) {
  return std::ranges::any_of(split(name, '/'), [](std::string_view part) {
    return is_among({"vendor", "third_party", "testdata"}, part);
  });
}

}  // namespace

std::string WatchedPlace::for_adapter() const {
  LineRange lines{spot.line, spot.line};
  LineRange columns;
  bool starts_with_loop = false;
  std::string name;
  if (const Function* function = spot.function) {
    const Tokens& tokens = spot.file->tokens();
    lines = {tokens[function->entry].line, spot.file->lines_of(*function).last};
    columns = {spot.file->column_of(function->entry),
               spot.file->column_of(function->last) + static_cast<int>(tokens[function->last].text.size())};
    starts_with_loop = tokens[function->entry].is_any({"while", "do", "for"});
    const Strings& names = function->path;
    const bool constructs =
        spot.file->language() == Language::kJava && names.size() > 1 && names.back() == names.end()[-2];
    name = constructs ? "<init>" : names.back();
  } else if (spot.file != nullptr) {
    lines = statement_around(spot.file->tokens(), spot.file->code_lines().at(spot.line), spot.file->language());
  }
  return cat(id, "\t", key_of(spot.kind), "\t", spot.line, "\t", lines.first, "\t", lines.last, "\t", columns.first,
             "\t", columns.last, "\t", starts_with_loop ? 1 : 0, "\t", name, "\n");
}

WatchedPlaces::WatchedPlaces(PlaceSearches& searches, Project& project, const Strings* listed_files)
    : searches_(searches), project_(project), listed_libraries_(listed_files) {
  const auto is_own = [this](const std::string& path) {
    const bool is_asked_for = std::ranges::any_of(*listed_libraries_, std::bind_front(path_ends_in, path));
    return language_of(path) != Language::kNative &&
           (is_asked_for || !is_vendored(path.substr(path.starts_with(project_.cwd()) ? project_.cwd().size() : 0)));
  };
  for (const std::string& path : listed_files != nullptr ? project.find(is_own) : Strings()) {
    std::error_code gone;
    listed_own_.insert(std::filesystem::weakly_canonical(path, gone));
  }
}

std::set<std::string> WatchedPlaces::own_paths(Language language) const {
  std::set<std::string> paths = listed_own_;
  for (const auto& [id, search] : searches_)
    paths.insert(search.query.own_files().begin(), search.query.own_files().end());
  std::erase_if(paths, [language](const std::string& path) { return language_of(path) != language; });
  return paths;
}

std::set<std::string> WatchedPlaces::names_to_watch(Language language) const {
  std::set<std::string> paths = own_paths(language);
  for (const auto& [id, search] : searches_) paths.insert(search.query.file());
  if (listed_libraries_ != nullptr) paths.insert(listed_libraries_->begin(), listed_libraries_->end());
  std::set<std::string> names;
  for (const std::string& path : paths) {
    if (language_of(path) == language) names.emplace(base_name(path));
  }
  return names;
}

bool WatchedPlaces::reaches_libraries(Language language) const {
  return (listed_libraries_ != nullptr && !listed_libraries_->empty()) ||
         std::ranges::any_of(searches_, [language](const auto& entry) {
           const PlaceQuery& query = entry.second.query;
           return query.may_be_in(language) &&
                  (query.own_files().empty() || contains(query.own_files().front(), "/node_modules/"));
         });
}

bool WatchedPlaces::has_awaits(Language language) const {
  return listed_libraries_ != nullptr || std::ranges::any_of(searches_, [language](const auto& entry) {
           return entry.second.selector.kind == CodeSelector::Kind::kAwait && entry.second.query.may_be_in(language);
         });
}

WatchedPlace& WatchedPlaces::place_at(const Spot& spot, const std::string& path) {
  const auto [known, is_new] = ids_.try_emplace(
      {spot.file == nullptr ? path : "", spot.file, spot.kind, spot.line, spot.function}, places_.size());
  return is_new ? places_.emplace_back(WatchedPlace{known->second, spot, path}) : places_[known->second];
}

bool WatchedPlaces::is_listed(const SourceFile& file) const {
  return listed_libraries_ != nullptr &&
         (listed_own_.contains(file.path()) ||
          std::ranges::any_of(*listed_libraries_, std::bind_front(path_ends_in, file.path())));
}

std::vector<const WatchedPlace*> WatchedPlaces::in(const std::string& path, bool is_loaded) {
  const Language language = language_of(path);
  const SourceFile* file = project_.read_as_built(path);
  std::set<size_t> ids;
  for (auto& [point, search] : searches_) {
    if (!search.query.may_be_in(language) || !search.query.means(path, file)) continue;
    std::vector<Spot> spots;
    if (file != nullptr) spots = is_loaded ? search.search(*file) : search.query.find_in(*file);
    if (file == nullptr && search.selector.line != 0)
      spots = search.spots = {{search.selector.kind, nullptr, search.selector.line}};
    for (const Spot& spot : spots) {
      place_at(spot, path).points.insert(point);
      ids.insert(place_at(spot, path).id);
    }
  }
  const bool has_loop = language == Language::kJavaScript || language == Language::kPython;
  for (const auto& [line, token] : file != nullptr && is_listed(*file) ? file->code_lines() : std::map<int, size_t>()) {
    // Neither a bracket that closes something, nor the middle of a Python statement, is a step of its own.
    const bool is_inside =
        language == Language::kPython && statement_around(file->tokens(), token, language).first != line;
    if (is_inside || file->line(line).find_first_not_of("})];, ") == std::string::npos) continue;
    for (const auto kind : {CodeSelector::Kind::kLine, CodeSelector::Kind::kAwait}) {
      if (kind == CodeSelector::Kind::kAwait && !has_loop) continue;
      WatchedPlace& place = place_at({kind, file, line}, path);
      place.times = place.times.value_or(0);
      ids.insert(place.id);
    }
  }
  std::vector<const WatchedPlace*> places;
  for (const size_t id : ids) places.push_back(&places_[id]);
  return places;
}

WatchedPlace* WatchedPlaces::find(std::string_view id) {
  const int64_t index = parse_integer(id).value_or(-1);
  return index >= 0 && index < std::ssize(places_) ? &places_[index] : nullptr;
}

}  // namespace miscue
