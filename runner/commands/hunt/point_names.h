#pragma once

#include "runner/scenario/scenario.h"

namespace miscue {

/// The first few runs of letters and digits, joined for a point's name, and without endings such as ".py".
std::string identifier(std::string_view text, size_t most);

/// Adds the point under this name, with a number if that is taken.
PointId add_point(Scenario& scenario, Point point, const std::string& name);

}  // namespace miscue
