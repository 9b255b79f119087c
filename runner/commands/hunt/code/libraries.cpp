#include "runner/commands/hunt/code/libraries.h"

#include <re2/re2.h>

namespace miscue {

Strings imported_libraries(const Course& course) {
  static const RE2 statement(R"((?:from ([\w.]+) )?import \(?([\w., ]+).*)");
  std::set<std::string> files;
  const auto add = [&files](const std::string& module) {
    const bool is_basic = is_among(
        {"threading", "asyncio",   "concurrent",  "queue",      "multiprocessing", "os", "sys",  "dis",   "ctypes",
         "weakref",   "functools", "collections", "contextlib", "typing",          "re", "enum", "types", "logging",
         "pytest",    ""},
        std::string_view(module).substr(0, module.find('.')));
    const std::string path = replace_all(module, ".", "/");
    if (!is_basic) files.insert({path + ".py", path + "/__init__.py"});
  };
  for (const SourcePlace& place : course.trace().places) {
    std::string package;
    std::string names;
    if (!place.file.ends_with(".py") || !RE2::FullMatch(place.text, statement, &package, &names)) continue;
    add(package);
    for (const std::string_view name : split(names, ',')) {
      const std::vector<std::string_view> words = split(name, ' ');
      if (!words.empty()) add(cat(package, package.empty() ? "" : ".", words.front()));
    }
  }
  return {files.begin(), files.end()};
}

}  // namespace miscue
