#pragma once

#include <string_view>
#include <vector>

namespace miscue {

/// One of the adapters' files, which the build has put inside this program.
struct CarriedFile {
  /// Such as "node/preload.cjs".
  std::string_view name;
  std::string_view bytes;
};

const std::vector<CarriedFile>& carried_files();

}  // namespace miscue
