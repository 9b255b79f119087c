#include "runner/points/runtime/places.h"

#include <algorithm>

#include "fixture/base/units.h"

namespace miscue {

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

std::set<std::string> WatchedPlaces::own_paths(Language language) const {
  std::set<std::string> paths = steps_ != nullptr ? steps_->own_paths() : std::set<std::string>();
  for (const auto& [id, search] : searches_)
    paths.insert(search.query.own_files().begin(), search.query.own_files().end());
  std::erase_if(paths, [language](const std::string& path) { return language_of(path) != language; });
  return paths;
}

std::set<std::string> WatchedPlaces::names_to_watch(Language language) const {
  std::set<std::string> paths = own_paths(language);
  for (const auto& [id, search] : searches_) paths.insert(search.query.file());
  if (steps_ != nullptr) paths.insert(steps_->request().libraries.begin(), steps_->request().libraries.end());
  std::set<std::string> names;
  for (const std::string& path : paths) {
    if (language_of(path) == language) names.emplace(base_name(path));
  }
  return names;
}

bool WatchedPlaces::reaches_libraries(Language language) const {
  return (steps_ != nullptr && !steps_->request().libraries.empty()) ||
         std::ranges::any_of(searches_, [language](const auto& entry) {
           const PlaceQuery& query = entry.second.query;
           return query.may_be_in(language) &&
                  (query.own_files().empty() || contains(query.own_files().front(), "/node_modules/"));
         });
}

bool WatchedPlaces::has_awaits(Language language) const {
  return steps_ != nullptr || std::ranges::any_of(searches_, [language](const auto& entry) {
           return entry.second.selector.kind == CodeSelector::Kind::kAwait && entry.second.query.may_be_in(language);
         });
}

WatchedPlace& WatchedPlaces::place_at(const Spot& spot, const std::string& path) {
  const auto [known, is_new] = ids_.try_emplace(
      {spot.file == nullptr ? path : "", spot.file, spot.kind, spot.line, spot.function}, places_.size());
  return is_new ? places_.emplace_back(WatchedPlace{known->second, spot, path}) : places_[known->second];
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
  const bool is_listed = file != nullptr && steps_ != nullptr && steps_->is_listed(*file);
  for (const auto& [line, token] : is_listed ? file->code_lines() : std::map<int, size_t>()) {
    for (const auto kind : {CodeSelector::Kind::kLine, CodeSelector::Kind::kAwait}) {
      const Spot spot{kind, file, line};
      const std::optional<size_t> listed =
          kind == CodeSelector::Kind::kLine || has_loop ? steps_->place_at(spot, file->path()) : std::nullopt;
      if (!listed) continue;
      place_at(spot, path).listed = listed;
      ids.insert(place_at(spot, path).id);
    }
  }
  std::vector<const WatchedPlace*> places;
  places.reserve(ids.size());
  for (const size_t id : ids) places.push_back(&places_[id]);
  return places;
}

WatchedPlace* WatchedPlaces::find(std::string_view id) {
  const int64_t index = parse_integer(id).value_or(-1);
  return index >= 0 && index < std::ssize(places_) ? &places_[index] : nullptr;
}

}  // namespace miscue
