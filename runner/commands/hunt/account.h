#pragma once

#include "fixture/base/json.h"
#include "runner/commands/hunt/hunt.h"

/// What a hunt tells its user.
namespace miscue {

/// The run as `miscue run` would show it, under this name.
std::string report_of(const Trial& trial, const std::string& name);

/// What it found that is no race, and unless it `found` one, how much it covered.
std::string closing_words(const Hunt::Result& result, bool found);

/// The one document that `--json` prints.
std::string hunt_json(const Hunt::Result& result, const Json& races);

}  // namespace miscue
