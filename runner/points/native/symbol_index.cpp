#include "runner/points/native/symbol_index.h"

#include <filesystem>

#include "runner/linux/processor.h"

namespace miscue {
namespace {

/// A report has room for a few suggestions.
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

void SymbolIndex::add(PlaceSearch& search, const Lookup& lookup) {
  const CodeSelector& place = search.selector;
  const std::string name = place.name.expand(lookup);
  Query query =
      place.kind == CodeSelector::Kind::kFunction
          ? Query{search, name, FunctionName(name)}
          : Query{search, place.code ? name : cat(name, ":", place.line), SourceLine{search.query.file(), place.line}};
  if (place.library) query.library.emplace(*place.library, lookup);
  queries_.emplace(search.id, std::move(query));
}

Locations SymbolIndex::find_source_line(Query& query, Binary& binary) {
  auto& wanted = std::get<SourceLine>(query.place);
  const bool is_by_code = query.search.selector.code.has_value();
  Locations locations = is_by_code ? Locations() : find_line(binary, wanted);
  const std::string choice = locations.choices.empty() ? "" : locations.choices.front();
  const SourceFile* source = project_.read(choice.substr(0, choice.rfind(':')));
  for (const std::string& path : is_by_code ? source_paths(binary, wanted.file) : std::set<std::string>()) {
    const SourceFile* file = project_.read_as_built(path);
    if (file == nullptr || query.search.search(*file).empty()) continue;
    source = file;
    wanted.number = query.search.spots.front().line;
    query.text = cat(wanted.file, ":", wanted.number);
    locations = find_line(binary, {path, wanted.number});
  }
  for (Location& location : locations.list) location.source = source != nullptr ? source->line(wanted.number) : "";
  return locations;
}

const FileHits& SymbolIndex::hits(PointId point, const proc::Mapping& mapping, bool is_program) {
  Query& query = queries_.at(point);
  const std::string& path = mapping.file;
  // A file that was deleted after it was loaded can no longer be read, but its traps are still there.
  for (auto hits = query.searched_files.rbegin(); path.ends_with(" (deleted)") && hits != query.searched_files.rend();
       ++hits) {
    const auto& [former_path, inode, time] = hits->first;
    if (inode == mapping.inode && path == former_path + " (deleted)") return hits->second;
  }
  std::error_code gone;
  const int64_t changed = std::filesystem::last_write_time(path, gone).time_since_epoch().count();
  const auto [known, is_new] = query.searched_files.try_emplace({path, mapping.inode, changed});
  FileHits& hits = known->second;
  if (!is_new || gone || (query.library && !query.library->matches(path))) return hits;

  // The system's libraries are many and large, and their inner names are not what a user means by a short one.
  const bool is_own = is_program || query.library || !is_system_library(path);
  query.files.emplace(path, is_own);
  Binary binary(path, is_own);
  Locations locations =
      std::visit(Overloaded{[&](const FunctionName& name) { return find_function(binary, name); },
                            [&](const SourceLine&) { return is_own ? find_source_line(query, binary) : Locations(); }},
                 query.place);
  if (!is_own && locations.fit < Fit::kWholeButForConst) return hits;
  for (Location& location : locations.list) {
    if (const std::optional<uint64_t> offset = binary.offset_of(location.address))
      hits.entries.push_back({std::move(location), *offset, binary.bytes_at(*offset, processor::kCodeForDetour)});
  }
  hits.rank = hits.entries.empty() ? 0 : 1 + (is_own ? static_cast<int>(locations.fit) : 0);
  hits.choices = std::move(locations.choices);
  return hits;
}

bool SymbolIndex::has_found(PointId point) const {
  return std::ranges::any_of(queries_.at(point).searched_files, [](const auto& hits) { return hits.second.rank > 0; });
}

SymbolIndex::Account SymbolIndex::account_for(PointId point) const {
  const Query& query = queries_.at(point);
  if (query.files.empty())
    return {query.library ? R"(no process loaded a file that fits "library")" : "no program fitted its filters"};
  return std::visit([&](const auto& place) { return account_for(query, place, has_found(point)); }, query.place);
}

SymbolIndex::Account SymbolIndex::account_for(const Query& query, const FunctionName& name, bool exists) {
  std::set<std::string> inlined;
  std::set<std::pair<size_t, std::string>> like;
  std::set<std::string> searched;
  for (const auto& [path, is_own] : query.files) {
    Binary binary(path, is_own);
    if (is_own) inlined.merge(inlined_calls(binary, name));
    if (is_own) searched.insert(cat(base_name(path), binary.is_stripped() ? " (stripped)" : ""));
    if (exists) continue;
    for (auto& [distance, text] : functions_like(binary, name)) {
      if (is_own || distance == 0) like.emplace(distance, std::move(text));
    }
  }
  if (!inlined.empty()) {
    return {cat(quote(query.text), " was inlined into ", some_of(inlined, ", "),
                "\nname one of those with \"line\", or keep the function from being inlined"),
            true};
  }
  const std::string may_be_inlined = "if it was inlined, a build with debug information (-g) would show where";
  if (exists) return {cat(quote(query.text), " exists, but was never called; ", may_be_inlined)};
  Strings candidates;
  for (const auto& [distance, text] : like) candidates.push_back(text);
  return {cat("there is no function ", quote(query.text), " in ", some_of(searched, ", "), " or their libraries\n",
              like.empty() ? may_be_inlined : "candidates:\n  " + some_of(candidates, "\n  "))};
}

SymbolIndex::Account SymbolIndex::account_for(const Query& query, const SourceLine& line, bool exists) {
  if (exists) return {query.text + " has code, but no thread came to it, so it never ran"};
  std::set<int> lines;
  std::set<std::string> sources;
  std::set<std::string> searched;
  for (const auto& [path, is_own] : query.files) {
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
      cat(query.text, " has no code, or the compiler took it away; the nearest that have: ", join(candidates, ", "))};
}

}  // namespace miscue
