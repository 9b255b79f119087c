#include "runner/commands/hunt/point_names.h"

#include <algorithm>

namespace miscue {

std::string identifier(std::string_view text, size_t most) {
  Strings parts = {""};
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) == 0) {
      parts.emplace_back();
    } else {
      parts.back() += static_cast<char>(std::tolower(letter));
    }
  }
  std::erase_if(parts, [](const std::string& part) { return contains("  sh py js mjs cjs ts rb ", " " + part + " "); });
  parts.resize(std::min(parts.size(), most));
  return join(parts, "_");
}

PointId add_point(Scenario& scenario, Point point, const std::string& name) {
  point.name = name;
  for (int number = 2; std::ranges::count(scenario.points, point.name, &Point::name) > 0; ++number)
    point.name = cat(name, "_", number);
  scenario.points.push_back(std::move(point));
  return scenario.points.size() - 1;
}

}  // namespace miscue
