#include "runner/points/code/place_search.h"

#include <algorithm>

#include "runner/log/log.h"

namespace miscue {
namespace {

bool asks_for_native_code(const Selected<CodeSelector>& selected) {
  const auto* fault = selected.point.fault_of<CodeSelector>();
  return selected.selector.library || (fault != nullptr && fault->returns);
}

}  // namespace

OperationRecord record_at(const Spot& spot, std::string_view file, OperationRecord who) {
  who.call = key_of(spot.kind);
  who.paths = {cat(base_name(spot.file != nullptr ? spot.file->path() : file), ":", spot.line)};
  if (spot.function != nullptr) who.paths.insert(who.paths.begin(), join(spot.function->path, "."));
  if (spot.function == nullptr && spot.file != nullptr) who.data = spot.file->line(spot.line);
  return who;
}

PlaceSearch::PlaceSearch(const Selected<CodeSelector>& selected, const SourceContext& context, Project& project)
    : id(selected.id),
      point(selected.point),
      selector(selected.selector),
      run(context),
      query(selector, asks_for_native_code(selected), run.lookup, project),
      caller(id, run) {}

std::vector<Spot> PlaceSearch::search(const SourceFile& file) {
  if (std::ranges::count(loaded, &file) == 0) loaded.push_back(&file);
  std::vector<Spot> found = query.find_in(file);
  for (const Spot& spot : found) {
    if (std::ranges::none_of(spots, std::bind_front(&Spot::is_like, spot))) spots.push_back(spot);
  }
  log::debug(cat("point ", quote(point.name), ": ", file.path(), " is loaded, and has ", counted(found.size(), "fit")));
  if (spots.size() > 1) throw std::runtime_error(complaint("is ambiguous: " + query.explain_ambiguity(spots)));
  return found;
}

bool PlaceSearch::admits(const Caller& who, const std::function<OperationRecord()>& describe) {
  if (!run.counter.is_armed(id)) return false;
  const char* key = caller.mismatch(who);
  if (key != nullptr && !turned_away) turned_away = describe();
  if (key != nullptr && log::is_debugging()) run.explain_miss(id, describe(), key);
  return key == nullptr;
}

std::string PlaceSearch::complaint(std::string_view what) const {
  return cat("the point ", quote(point.name), " ", what);
}

}  // namespace miscue
