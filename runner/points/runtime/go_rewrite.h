#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace miscue {

struct GoPlace {
  size_t id = 0;
  int line = 0;
  bool is_function = false;
};

/// The text with calls of go/visits.go at these places. Every line keeps its number.
std::string rewrite_go(std::string_view text, const std::vector<GoPlace>& places);

}  // namespace miscue
