#include "runner/points/code/project.h"

#include <algorithm>
#include <deque>

#include "fixture/base/posix.h"
#include "fixture/base/units.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

bool has_no_own_source(const fs::path& folder) {
  const std::string name = folder.filename();
  std::error_code unknown;
  return name.starts_with('.') || is_among({"node_modules", "site-packages", "dist-packages", "__pycache__"}, name) ||
         fs::exists(folder / "pyvenv.cfg", unknown) || fs::exists(folder / "CACHEDIR.TAG", unknown);
}

/// The nearest come first, so that the limit costs only the most remote.
Strings list_sources(std::deque<fs::path> folders) {
  // About a tenth of a second, which is what a run in a home folder pays.
  constexpr size_t kMostEntries = 100'000;
  const Strings native = {".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".hh", ".rs"};
  Strings paths;
  for (size_t seen = 0; !folders.empty() && seen < kMostEntries; folders.pop_front()) {
    std::error_code error;
    for (fs::directory_iterator entry(folders.front(), error); !error && entry != fs::directory_iterator();
         entry.increment(error), ++seen) {
      const fs::path& path = entry->path();
      std::error_code gone;
      if (entry->is_directory(gone)) {
        if (!entry->is_symlink(gone) && !has_no_own_source(path) && !is_among({"/proc", "/sys", "/dev"}, path.native()))
          folders.push_back(path);
      } else if (language_of(path.native()) != Language::kNative || is_among(native, path.extension().native())) {
        paths.push_back(path);
      }
    }
  }
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

/// The repository that the folder is in, or else the nearest project above it.
std::deque<fs::path> root_above(const fs::path& cwd) {
  std::error_code unknown;
  for (const Strings& marks : {Strings{".git"}, {"go.mod", "package.json", "pyproject.toml", "pom.xml"}}) {
    for (fs::path folder = cwd; folder.has_relative_path(); folder = folder.parent_path()) {
      if (std::ranges::any_of(marks, [&](const std::string& mark) { return fs::exists(folder / mark, unknown); }))
        return {folder};
    }
  }
  return {};
}

size_t common_ending(std::string_view one, std::string_view other) {
  return std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend()).first - one.rbegin();
}

}  // namespace

bool path_ends_in(std::string_view path, std::string_view ending) {
  return path == ending || (path.ends_with(ending) && path[path.size() - ending.size() - 1] == '/');
}

Project::Project(const std::string& cwd, const std::string& scratch) : cwd_(cwd), scratch_(scratch) {}

Strings Project::find(const std::function<bool(const std::string&)>& is_wanted) {
  Strings found;
  for (size_t reach = 0; reach < listings_.size() && found.empty(); ++reach) {
    std::optional<Strings>& listing = listings_[reach];
    if (!listing) listing = list_sources(reach == 0 ? std::deque<fs::path>{cwd_, scratch_} : root_above(cwd_));
    std::ranges::copy_if(*listing, std::back_inserter(found), is_wanted);
  }
  return found;
}

Strings Project::known_paths() const {
  Strings paths;
  std::ranges::set_union(listings_[0].value_or(Strings()), listings_[1].value_or(Strings()), std::back_inserter(paths));
  return paths;
}

const SourceFile* Project::read(const std::string& path) {
  // The longest source files that people write have a tenth of this.
  constexpr uintmax_t kLargest = 16 * kMiB;
  std::error_code error;
  const std::string real = fs::canonical(path, error);
  if (error || !fs::is_regular_file(real, error) || fs::file_size(real, error) > kLargest) return nullptr;
  std::unique_ptr<SourceFile>& file = files_[{real, fs::last_write_time(real, error)}];
  if (std::optional<std::string> text = file ? std::nullopt : try_read_file(real))
    file = std::make_unique<SourceFile>(language_of(real) == language_of(path) ? real : path, *std::move(text));
  return file.get();
}

const SourceFile* Project::read_as_built(const std::string& path) {
  if (const SourceFile* file = path.starts_with('/') ? read(path) : nullptr) return file;
  const std::string package = replace_all(fs::path(path).parent_path().native(), "/", ".");
  const Strings alike = find([&](const std::string& own) {
    if (base_name(own) != base_name(path)) return false;
    return language_of(path) != Language::kJava || (read(own) != nullptr && read(own)->package() == package);
  });
  const auto best =
      std::ranges::max_element(alike, {}, [&](const std::string& own) { return common_ending(own, path); });
  return best == alike.end() ? nullptr : read(*best);
}

std::string Project::short_name(const std::string& path) {
  std::error_code unknown;
  for (const std::string& folder : {cwd_, fs::canonical(cwd_, unknown).string()}) {
    if (path.starts_with(folder + "/")) return path.substr(folder.size() + 1);
  }
  size_t shared = 0;
  for (const std::string& other : known_paths())
    shared = other == path ? shared : std::max(shared, common_ending(other, path));
  return path.substr(path.rfind('/', path.size() - std::min(shared + 1, path.size())) + 1);
}

}  // namespace miscue
