#include "runner/points/code/query.h"

#include <algorithm>

#include "fixture/base/json.h"
#include "fixture/base/posix.h"

namespace miscue {
namespace {

/// `Cache.put`, from that or from `Cache::put`, `(*Cache).put` or `Cache.put()`.
std::string dotted(std::string_view name) {
  std::string text = replace_all(name, "::", ".");
  std::erase_if(text, [](char letter) { return contains("(*)", {&letter, 1}); });
  return text;
}

bool is_whole_name(const Function& function, std::string_view name) { return join(function.path, ".") == dotted(name); }

bool is_in_any(const std::vector<const Function*>& functions, const SourceFile& file, int line) {
  return std::ranges::any_of(functions, [&](const Function* function) {
    return file.lines_of(*function).first <= line && line <= file.lines_of(*function).last;
  });
}

/// How many lines a place would fit by its code.
size_t count_fits(const SourcePlace& place, const SourceFile& file) {
  const std::vector<const Function*> functions = functions_named(file, place.within);
  return std::ranges::count_if(file.code_lines(), [&](const auto& entry) {
    const std::string_view text = file.line(entry.first);
    return (place.is_whole_text ? text == place.code : contains(text, place.code)) &&
           (place.within.empty() || is_in_any(functions, file, entry.first));
  });
}

/// The beginning of a line, up to the end of a word.
std::string beginning_of(std::string_view line) {
  // With the rest of a point, it still fits on one line of a scenario.
  constexpr size_t kLongest = 48;
  const size_t cut = line.size() > kLongest ? line.rfind(' ', kLongest) : std::string::npos;
  line = line.substr(0, cut);
  return std::string(line.substr(0, std::max<size_t>(line.find_last_not_of(" {;:") + 1, 1)));
}

}  // namespace

std::vector<const Function*> functions_named(const SourceFile& file, std::string_view name) {
  const std::string ending = "." + dotted(name);
  std::vector<const Function*> found;
  for (const Function& function : file.functions()) {
    if (cat(".", file.package(), ".", join(function.path, ".")).ends_with(ending)) found.push_back(&function);
  }
  const auto is_whole = [name](const Function* function) { return is_whole_name(*function, name); };
  if (std::ranges::any_of(found, is_whole)) std::erase_if(found, std::not_fn(is_whole));
  return found;
}

bool Spot::is_like(const Spot& other) const {
  const bool is_same_text =
      file == other.file || (file != nullptr && other.file != nullptr && file->text() == other.file->text());
  return is_same_text && (function != nullptr ? function->path == other.function->path : line == other.line);
}

void name_place(const Spot& spot, Project& project, SourcePlace& place) {
  const SourceFile& file = *spot.file;
  place.is_result = spot.kind == CodeSelector::Kind::kAwait;
  place.file = project.short_name(file.path());
  place.line = spot.line;
  place.text = file.line(spot.line);
  Strings scopes = {""};
  for (const Function& function : file.functions()) {
    if (is_in_any({&function}, file, spot.line)) scopes.push_back(join(function.path, "."));
  }
  for (const std::string& scope : is_utf8(place.text) ? scopes : Strings()) {
    place.within = scope;
    for (const auto& [code, is_whole] :
         {std::pair(beginning_of(place.text), false), std::pair(place.text, false), std::pair(place.text, true)}) {
      place.code = code;
      place.is_whole_text = is_whole;
      if (count_fits(place, file) == 1) return;
    }
  }
  place.code = place.within = "";
}

CodeSelector selector_for(const Spot& spot, Project& project) {
  if (spot.function != nullptr)
    return {spot.kind, Text::literal(cat(project.short_name(spot.file->path()), ":", join(spot.function->path, ".")))};
  SourcePlace place;
  name_place(spot, project, place);
  return CodeSelector::of(place);
}

PlaceQuery::PlaceQuery(const CodeSelector& selector, bool is_native_only, const Lookup& lookup, Project& project)
    : selector_(selector), project_(project), file_(selector.name.expand(lookup)) {
  if (selector.code) code_ = selector.code->bind(lookup);
  if (selector.within) function_ = selector.within->expand(lookup);
  if (selector.kind == CodeSelector::Kind::kFunction) {
    const size_t colon = file_.find(':');
    const bool has_file = colon != std::string::npos && file_.substr(colon, 2) != "::";
    function_ = file_.substr(has_file ? colon + 1 : 0);
    file_.resize(has_file ? colon : 0);
  }
  if (!file_.empty()) {
    file_ = std::filesystem::path(file_).lexically_normal();
    may_be_native_ = language_of(file_) == Language::kNative;
    if (!may_be_native_ || code_) find_own_files();
    return;
  }
  const std::string plain = dotted(function_);
  const bool looks_native = is_native_only || plain.find_first_of("<> ,&~") != std::string::npos ||
                            contains(function_, "::") || (contains(function_, "(") && !contains(plain, "."));
  may_be_native_ = looks_native || !contains(plain, ".");
  if (!looks_native) find_own_functions();
}

void PlaceQuery::find_own_files() {
  const std::string exact = (std::filesystem::path(project_.cwd()) / file_).lexically_normal();
  if (project_.read(exact) != nullptr) return own_files_.push_back(exact);
  own_files_ = project_.find([this](const std::string& path) { return path_ends_in(path, file_); });
}

void PlaceQuery::find_own_functions() {
  const std::string plain = dotted(function_);
  const std::string word = plain.substr(plain.rfind('.') + 1);
  own_files_ = project_.find([&](const std::string& path) {
    std::error_code gone;
    if (language_of(path) == Language::kNative || !std::filesystem::is_regular_file(path, gone)) return false;
    const SourceFile* file = contains(try_read_file(path).value_or(""), word) ? project_.read(path) : nullptr;
    return file != nullptr && !file->is_generated() && !functions_named(*file, function_).empty();
  });
  const auto has_whole = [this](const std::string& path) {
    return is_whole_name(*functions_named(*project_.read(path), function_).front(), function_);
  };
  if (std::ranges::any_of(own_files_, has_whole)) std::erase_if(own_files_, std::not_fn(has_whole));
}

bool PlaceQuery::may_be_in(Language language) const {
  if (language == Language::kNative) return may_be_native_;
  if (!file_.empty()) return language_of(file_) == language;
  return std::ranges::count(own_files_, language, language_of) > 0;
}

bool PlaceQuery::means(const std::string& path, const SourceFile* loaded) const {
  if (own_files_.empty()) return !file_.empty() && path_ends_in(path, file_);
  // A test may run a copy of the file, or an installed one.
  return loaded != nullptr && std::ranges::any_of(own_files_, [&](const std::string& own) {
           const SourceFile* file = project_.read(own);
           return file == loaded ||
                  (file != nullptr && base_name(own) == base_name(path) && file->text() == loaded->text());
         });
}

std::vector<Spot> PlaceQuery::find_in(const SourceFile& file) const {
  std::vector<Spot> spots;
  const std::vector<const Function*> functions =
      function_.empty() ? decltype(functions)() : functions_named(file, function_);
  if (selector_.kind == CodeSelector::Kind::kFunction) {
    for (const Function* function : functions) spots.push_back({selector_.kind, &file, function->first_line, function});
    return spots;
  }
  for (const auto& entry : file.code_lines()) {
    const int line = entry.first;
    if (!function_.empty() && !is_in_any(functions, file, line)) continue;
    if (code_ ? code_->matches(file.line(line)) : line == selector_.line)
      spots.push_back({selector_.kind, &file, line});
  }
  return spots;
}

std::vector<Spot> PlaceQuery::find_in_own_files() const {
  std::vector<Spot> spots;
  for (const std::string& path : own_files_) {
    if (const SourceFile* file = project_.read(path)) std::ranges::copy(find_in(*file), std::back_inserter(spots));
  }
  return spots;
}

}  // namespace miscue
