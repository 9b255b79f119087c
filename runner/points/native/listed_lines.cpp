#include "runner/points/native/listed_lines.h"

#include "runner/linux/processor.h"

namespace miscue {

const FileHits& ListedLines::hits(const proc::Mapping& mapping) {
  const std::string path = replace_all(mapping.file, " (deleted)", "");
  const auto [known, is_new] = files_.try_emplace({path, mapping.inode});
  FileHits& hits = known->second;
  // Compilers and other tools are installed in the system's folders, or in hidden ones, and are large.
  const bool is_installed = path.starts_with("/usr/") || path.starts_with("/lib") || contains(path, "/.");
  if (!is_new || (is_installed && !path.starts_with(project_.cwd() + "/"))) return hits;

  Binary binary(path, true);
  // A trap would stall Go's collector, so its lines are its adapter's.
  if (binary.has_section(".go.buildinfo")) return hits;
  const auto is_listed = [this](const std::string& source) {
    return language_of(source) == Language::kNative && log_.is_listed(source);
  };
  std::map<std::string, const SourceFile*> sources;
  std::vector<size_t> places;
  for (auto& [line, location] : find_all_lines(binary, is_listed)) {
    const auto [source, is_first] = sources.try_emplace(line.file);
    if (is_first) source->second = project_.read(line.file);
    if (is_first && source->second != nullptr && source->second->is_generated()) source->second = nullptr;
    const std::optional<uint64_t> offset = binary.offset_of(location.address);
    const std::optional<size_t> place =
        log_.place_at({CodeSelector::Kind::kLine, source->second, line.number}, line.file);
    std::string code = offset ? binary.bytes_at(*offset, processor::kCodeForDetour) : "";
    if (!place || !offset || !processor::detour(code, location.address, location.address)) continue;
    hits.entries.push_back({std::move(location), *offset, std::move(code)});
    places.push_back(*place);
  }
  for (size_t index = 0; index < places.size(); ++index) places_[&hits.entries[index].location] = places[index];
  if (!places.empty()) hits = {1, std::move(hits.entries), {"every line"}};
  return hits;
}

}  // namespace miscue
