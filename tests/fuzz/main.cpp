// One program for all targets. $MISCUE_FUZZ says which.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "tests/fuzz/targets.h"

namespace miscue::fuzz {

void require(bool holds, const char* promise) {
  if (holds) return;
  fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}

std::string scratch(const std::string& name) { return std::filesystem::temp_directory_path() / name; }

}  // namespace miscue::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace miscue::fuzz;
  static const std::map<std::string, void (*)(std::string_view)> targets = {
      {"scenario", scenario}, {"journal", journal}, {"protocol", protocol}, {"framing", framing}};
  const char* name = std::getenv("MISCUE_FUZZ");
  require(name != nullptr && targets.contains(name), "MISCUE_FUZZ names a target");
  targets.at(name)({reinterpret_cast<const char*>(data), size});
  return 0;
}
